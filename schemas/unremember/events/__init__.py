"""What travels on the topics: the events, their Avro form, and the topic catalogue."""

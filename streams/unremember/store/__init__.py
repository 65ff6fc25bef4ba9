"""The read model in Postgres. All of it is projected from the topics, and can be dropped."""

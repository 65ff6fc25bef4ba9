"""Makes the weights of the name classifier: `python -m training.train WORDNET_FOLDER`."""

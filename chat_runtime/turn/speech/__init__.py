"""From what a model wrote to what a person might have typed. These are the outgoing gate's pure rules."""

"""What the nodes share: parameters, subscriptions, TF, messages and logging."""

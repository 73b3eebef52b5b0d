"""RabbitMQ: the names of things, and one link to the broker."""

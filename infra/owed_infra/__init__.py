"""A private PostgreSQL and RabbitMQ for one machine."""

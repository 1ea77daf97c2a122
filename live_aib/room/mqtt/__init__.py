"""A room on an MQTT broker: its topics, the publisher, and the subscriber behind `watch`."""

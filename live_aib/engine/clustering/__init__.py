"""From chunks to people, by the Information Bottleneck and the tests that count them."""

"""The live loop: a source feeds the engine, and its events go to the session log, the view and MQTT."""

"""From people to turns: who speaks in each tick, and the events that say so."""

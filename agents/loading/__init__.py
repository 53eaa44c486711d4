"""From a name, a file, an address or outside code to an agent with its parameters."""

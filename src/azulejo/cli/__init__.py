"""The azulejo command."""

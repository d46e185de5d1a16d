"""Says yes, maybe or no for a rule and an action."""

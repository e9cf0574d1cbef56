"""The states screen: a recurrent network's units and gates, token by token."""

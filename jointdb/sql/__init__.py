"""From a plan to SQL text. Nothing here runs it."""

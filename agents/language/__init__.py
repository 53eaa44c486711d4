"""Language and vision-language models as agents, through Inspect AI."""

"""The tab of one profile: loading it, and the bars around its panes."""

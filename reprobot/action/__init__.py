"""The GitHub Action: the bot for one event, with the thread itself as its only memory."""

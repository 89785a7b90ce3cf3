"""One conversation through the Python API, and the models that classify its messages."""

from functools import cache

from kb.models.library import ModelLibrary


@cache
def load_models(model_cache):
    """One library for all test modules, so that each model is loaded and each example embedded once."""
    return ModelLibrary(model_cache)


class ChatClient:
    def __init__(self, assistant, change):
        self.assistant = assistant
        self.first_answer = assistant.ask("what could this break?", change)
        self.review = self.first_answer.review
        self.conversation = self.first_answer.conversation

    def send(self, message, **options):
        return self.assistant.ask(message, conversation=self.conversation, **options)

"""Runs moto's server, with the changes that eksdrift's stack needs of it."""

import base64

from moto import server
from moto.cloudformation import parsing
from moto.cloudformation.models import ChangeSet, Stack
from moto.core.common_models import CloudFormationModel
from moto.dynamodb.models.dynamo_type import DynamoType
from moto.dynamodb.models.table import Table
from moto.logs.models import LogGroup
from moto.sns.models import Topic
from moto.sqs.models import Message, Queue
from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator
from samtranslator.yaml_helper import yaml_parse

type Json = dict[str, Json] | list[Json] | str | float | bool | None


def drop_no_value_from_lists() -> None:
    """CloudFormation drops a list item that is AWS::NoValue. moto keeps it, and fails on it."""
    original = parsing.clean_json

    def clean_json(value: Json, resources: parsing.ResourceMap) -> Json:
        result: Json = original(value, resources)
        return [item for item in result if item is not None] if isinstance(result, list) else result

    parsing.clean_json = clean_json


def measure_binary_values_raw() -> None:
    """DynamoDB counts a binary value's own bytes against the item limit. moto counts its base64."""
    original = DynamoType.size

    def size(value: DynamoType) -> int:
        if value.is_binary() and isinstance(value.value, str):
            return len(base64.b64decode(value.value))
        return original(value)

    DynamoType.size = size


def leave_messages_in_queues() -> None:
    """moto would hand a message to its function in Docker. The tests poll for the emulator instead."""
    original = Queue.add_message

    def add_message(queue: Queue, message: Message) -> None:
        queue.lambda_event_source_mappings.clear()
        original(queue, message)

    Queue.add_message = add_message


def apply_the_sam_transform() -> None:
    """CloudFormation expands a template that names the SAM transform. moto has no transforms, so SAM's own translator does it."""

    def parse_template(text: str) -> dict[str, Json]:
        template: dict[str, Json] = yaml_parse(text)
        return Translator(None, Parser()).translate(template, {}) if "Transform" in template else template

    def parse_change_set(change_set: ChangeSet) -> None:
        change_set.template_dict = parse_template(change_set.template)

    Stack.parse_template = staticmethod(parse_template)
    ChangeSet._parse_template = parse_change_set


def describe_list_parameters_as_given() -> None:
    """CloudFormation describes a list parameter with commas between its items. moto prints a Python list."""

    def parameter_list(stack: Stack) -> list[dict[str, str]]:
        return [
            {"ParameterKey": key, "ParameterValue": ",".join(value) if isinstance(value, list) else str(value)}
            for key, value in stack.stack_parameters.items()
        ]

    Stack.parameter_list = property(parameter_list)


def keep_encryption_keys() -> None:
    """CloudFormation hands a key on to a table, topic or log group. moto's has a place for each key, and leaves it empty."""
    original = parsing.parse_and_create_resource

    def create(
        logical_id: str, declared: dict[str, Json], resources: parsing.ResourceMap, account_id: str, region_name: str
    ) -> CloudFormationModel | None:
        resource: CloudFormationModel | None = original(logical_id, declared, resources, account_id, region_name)
        match resource:
            case Table(sse_specification={"SSEEnabled": True}):
                resource.sse_specification["Enabled"] = True
            case Topic():
                resource.kms_master_key_id = parsing.clean_json(declared["Properties"], resources).get("KmsMasterKeyId", "")
            case LogGroup():
                resource.kms_key_id = parsing.clean_json(declared["Properties"], resources).get("KmsKeyId")
        return resource

    parsing.parse_and_create_resource = create


if __name__ == "__main__":
    drop_no_value_from_lists()
    measure_binary_values_raw()
    leave_messages_in_queues()
    apply_the_sam_transform()
    describe_list_parameters_as_given()
    keep_encryption_keys()
    server.main()

"""Uses RabbitMQ's own AMQP 1.0 client from end to end. It runs in the environment that has that client."""

import sys
from datetime import timedelta

import rabbitmq_amqp_python_client as rabbit
from rabbitmq_amqp_python_client.qpid.proton._utils import SendException

url, name = sys.argv[1:]
connection = rabbit.Environment(uri=url).connection()
connection.dial()
management = connection.management()

management.declare_exchange(rabbit.ExchangeSpecification(name=name, exchange_type=rabbit.ExchangeType.topic))
queue = rabbit.QuorumQueueSpecification(name=f"{name} a/b", message_ttl=timedelta(hours=1), deliver_limit=5)
for _ in range(2):
    management.declare_queue(queue)
binding = rabbit.ExchangeToQueueBindingSpecification(name, queue.name, "order.*")
management.bind(binding)

publisher = connection.publisher(rabbit.AddressHelper.exchange_address(name, "order.new"))
outcomes = [publisher.publish(rabbit.Message(body=b"order")).remote_state for _ in range(3)]
assert outcomes == [rabbit.OutcomeState.ACCEPTED] * 3, outcomes
info = management.queue_info(queue.name)
assert (info.message_count, info.queue_type, info.is_durable) == (3, rabbit.QueueType.quorum, True), info
assert info.arguments["x-message-ttl"] == 3_600_000, info

try:
    management.declare_queue(rabbit.ClassicQueueSpecification(name=queue.name))
    sys.exit("a queue was declared again with another type")
except rabbit.ValidationCodeException as refusal:
    assert "409" in str(refusal) or "PRECONDITION" in str(refusal).upper(), refusal


class Handler(rabbit.AMQPMessagingHandler):
    def on_amqp_message(self, event):
        raise StopIteration(bytes(event.message.body))


options = rabbit.ConsumerOptions(settle_strategy=rabbit.ConsumerSettleStrategy.DirectReplyTo)
replies = connection.consumer(message_handler=Handler(), consumer_options=options)
# RabbitMQ drops a reply that comes before the link's credit, which goes out with this request.
management.queue_info(queue.name)
other = rabbit.Environment(uri=url).connection()
other.dial()
reply = rabbit.AddressHelper.message_to_address_helper(rabbit.Message(body=b"reply"), replies.address)
assert other.publisher().publish(reply).remote_state == rabbit.OutcomeState.ACCEPTED
try:
    replies.run()
    sys.exit("no reply came")
except StopIteration as received:
    assert received.value == b"reply", received
replies.close()

management = other.management()
management.unbind(binding)
publisher = other.publisher(rabbit.AddressHelper.exchange_address(name, "order.new"))
try:
    publisher.publish(rabbit.Message(body=b"late"))
    sys.exit("a message with no route was accepted")
except SendException as refusal:
    assert refusal.state == rabbit.OutcomeState.RELEASED, refusal
assert management.purge_queue(queue.name) == 3
management.delete_queue(queue.name)
management.delete_exchange(name)
other.close()
print("done")

"""aio-pika, which matches replies and confirms to many requests in flight."""

import asyncio

import aio_pika
import pytest
from aio_pika.exceptions import DeliveryError
from aio_pika.patterns import JsonRPC


def test_concurrent_confirms_and_returns(server, name):
    async def run():
        async with await aio_pika.connect(server.url()) as connection:
            channel = await connection.channel(on_return_raises=True)
            await channel.set_qos(prefetch_count=20)
            queue = await channel.declare_queue(name, durable=True)
            # The transient ones can be confirmed before the persistent ones that came first.
            messages = [aio_pika.Message(b"%d" % number, delivery_mode=1 + number % 2) for number in range(300)]
            await asyncio.gather(*(channel.default_exchange.publish(message, name) for message in messages))
            with pytest.raises(DeliveryError):
                await channel.default_exchange.publish(aio_pika.Message(b"lost"), "nowhere")
            received = []
            async with queue.iterator() as deliveries:
                async for message in deliveries:
                    async with message.process():
                        received.append(int(message.body))
                    if len(received) == len(messages):
                        return received

    assert asyncio.run(run()) == list(range(300))


def test_remote_calls(server, name):
    async def multiply(*, x, y):
        return x * y

    async def run():
        async with await aio_pika.connect(server.url()) as connection:
            rpc = await JsonRPC.create(await connection.channel())
            await rpc.register(name, multiply, auto_delete=True)
            return await asyncio.gather(*(rpc.call(name, {"x": x, "y": 3}) for x in range(20)))

    assert asyncio.run(run()) == [x * 3 for x in range(20)]


@pytest.mark.pillarbox_only
def test_a_robust_connection_comes_back_after_a_restart(broker):
    async def run():
        async with await aio_pika.connect_robust(broker.url(), reconnect_interval=0.1) as connection:
            reconnected, received = asyncio.Event(), asyncio.Queue()
            connection.reconnect_callbacks.add(lambda *_: reconnected.set())
            channel = await connection.channel()
            queue = await channel.declare_queue("events", auto_delete=True)
            await queue.consume(received.put, no_ack=True)
            await asyncio.to_thread(broker.restart)
            await reconnected.wait()
            await channel.default_exchange.publish(aio_pika.Message(b"again"), "events")
            return (await received.get()).body

    assert asyncio.run(run()) == b"again"

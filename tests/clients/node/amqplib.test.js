// Run by test_amqplib.py, which gives the URLs of a broker's ports, and its CA in NODE_EXTRA_CA_CERTS.
import assert from "node:assert/strict";
import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { test } from "node:test";
import amqp from "amqplib";

const { PRODUCER_URL, CONSUMER_URL, BOTH_URL } = process.env;

async function open(t, url) {
  const connection = await amqp.connect(url);
  t.after(() => connection.close());
  return connection.createConfirmChannel();
}

function collect(channel, queue, count) {
  const messages = [];
  return new Promise((resolve, reject) => {
    const take = (message) => {
      channel.ack(message);
      if (messages.push(message) === count) resolve(messages);
    };
    channel.consume(queue, take).catch(reject);
  });
}

test("confirmed messages cross from port to port in order", async (t) => {
  const [producer, consumer] = [await open(t, PRODUCER_URL), await open(t, CONSUMER_URL)];
  const exchange = randomUUID();
  await producer.assertExchange(exchange, "topic");
  const { queue } = await consumer.assertQueue(randomUUID());
  await consumer.bindQueue(queue, exchange, "orders.#");
  await consumer.prefetch(50);
  const received = collect(consumer, queue, 2000);
  const numbers = Array.from({ length: 2000 }, (_, number) => `${number}`);
  for (const number of numbers) {
    producer.publish(exchange, `orders.${number}`, Buffer.from(number), { persistent: true });
    producer.publish(exchange, `refunds.${number}`, Buffer.from("unwanted"));
  }
  await producer.waitForConfirms();
  assert.deepEqual((await received).map((message) => message.content.toString()), numbers);
});

test("a large body and its headers arrive whole", async (t) => {
  const [producer, consumer] = [await open(t, PRODUCER_URL), await open(t, CONSUMER_URL)];
  const { queue } = await consumer.assertQueue("", { exclusive: true });
  const body = randomBytes(3_000_000);
  const headers = { small: 1, large: 2 ** 40, real: 0.5, text: "żółw", bytes: Buffer.of(0, 255), list: [true, null, { a: 1 }] };
  producer.sendToQueue(queue, body, { headers, correlationId: "c", timestamp: 1_700_000_000 });
  const [{ content, properties }] = await collect(consumer, queue, 1);
  assert.ok(content.equals(body));
  assert.deepEqual([properties.headers, properties.correlationId, properties.timestamp], [headers, "c", 1_700_000_000]);
});

test("an unroutable mandatory message comes back", async (t) => {
  const producer = await open(t, PRODUCER_URL);
  producer.sendToQueue(randomUUID(), Buffer.from("lost"), { mandatory: true });
  const [{ fields, content }] = await once(producer, "return");
  assert.deepEqual([fields.replyCode, content.toString()], [312, "lost"]);
});

test("a consumer hears that its queue was deleted", async (t) => {
  const [consumer, other] = [await open(t, CONSUMER_URL), await open(t, CONSUMER_URL)];
  const { queue } = await consumer.assertQueue(randomUUID());
  const message = await new Promise((resolve, reject) => {
    consumer.consume(queue, resolve).then(() => other.deleteQueue(queue)).catch(reject);
  });
  assert.equal(message, null);
});

test("a missing queue is an error with its code", async (t) => {
  const consumer = await open(t, CONSUMER_URL);
  consumer.on("error", () => {});
  await assert.rejects(consumer.checkQueue("missing"), { code: 404 });
});

test("calls with direct replies", async (t) => {
  const [client, server] = [await open(t, BOTH_URL), await open(t, BOTH_URL)];
  const { queue } = await server.assertQueue("", { exclusive: true });
  const answer = ({ content, properties }) => server.sendToQueue(properties.replyTo, Buffer.from(`${content * 2}`));
  await server.consume(queue, answer, { noAck: true });
  const replyTo = "amq.rabbitmq.reply-to";
  const reply = await new Promise((resolve, reject) => {
    const call = () => client.sendToQueue(queue, Buffer.from("21"), { replyTo });
    client.consume(replyTo, resolve, { noAck: true }).then(call).catch(reject);
  });
  assert.equal(reply.content.toString(), "42");
});

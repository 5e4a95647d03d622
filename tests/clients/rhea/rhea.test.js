import assert from "node:assert/strict";
import { randomBytes, randomUUID } from "node:crypto";
import { on, once } from "node:events";
import nodeTest from "node:test";
import rhea from "rhea";

const test = (title, body) => nodeTest(title, { timeout: 40_000 }, body);

async function connect(t, role, options = {}) {
  const { hostname: host, port, username, password } = new URL(process.env[`${role}_URL`]);
  const where = { host, port, servername: "localhost", transport: "tls", reconnect: false };
  const connection = rhea.create_container().connect({ ...where, username, password, ...options });
  t.after(() => connection.close());
  await once(connection, "connection_open");
  return connection;
}

async function take(events, count) {
  const all = [];
  while (all.length < count) all.push((await events.next()).value[0]);
  return all;
}

async function send(connection, address, messages) {
  const sender = connection.open_sender(address);
  const accepted = on(sender, "accepted");
  for (const message of messages) {
    if (!sender.sendable()) await once(sender, "sendable");
    sender.send(message);
  }
  await take(accepted, messages.length);
}

test("more messages than a session's window arrive in order", async (t) => {
  const [queue, numbers] = [randomUUID(), [...Array(5000).keys()]];
  const receiver = (await connect(t, "CONSUMER")).open_receiver(queue);
  const arrivals = on(receiver, "message");
  await once(receiver, "receiver_open");
  await send(await connect(t, "PRODUCER"), `/queues/${queue}`, numbers.map((body) => ({ body, durable: true })));
  assert.deepEqual((await take(arrivals, numbers.length)).map(({ message }) => message.body), numbers);
});

test("every section and kind of body survives", async (t) => {
  const [queue, connection] = [randomUUID(), await connect(t, "BOTH", { max_frame_size: 4096 })];
  const bare = { message_id: 7, subject: "é", group_sequence: 3, application_properties: { at: new Date(5), n: -1.5 } };
  const bodies = [
    { nested: [1, { deep: null }, "text"] },
    rhea.message.data_sections([randomBytes(300_000), randomBytes(3)]),
    rhea.message.sequence_sections([[1, 2], ["three"]]),
  ];
  const around = { message_annotations: { "x-mine": 1 }, delivery_annotations: { "x-hop": 1 }, footer: { sum: 9 } };
  await send(connection, queue, bodies.map((body) => ({ ...bare, ...around, body })));
  for (const [index, { message }] of (await take(on(connection.open_receiver(queue), "message"), 3)).entries()) {
    assert.deepEqual(message.body, bodies[index]);
    for (const field of Object.keys(bare)) assert.deepEqual(message[field], bare[field]);
    assert.deepEqual([message.message_annotations["x-mine"], message.delivery_annotations], [1, undefined]);
    assert.deepEqual(message.footer, around.footer);
  }
});

test("a request is answered to a dynamic node, through the anonymous relay", async (t) => {
  const [queue, client, server] = [randomUUID(), await connect(t, "BOTH"), await connect(t, "BOTH")];
  server.open_receiver(queue).on("message", ({ message }) => server.send({ to: message.reply_to, body: message.body * 2 }));
  const replies = client.open_receiver({ source: { dynamic: true } });
  const arrivals = on(replies, "message");
  await once(replies, "receiver_open");
  await send(client, queue, [{ reply_to: replies.source.address, body: 21 }]);
  assert.equal((await take(arrivals, 1))[0].message.body, 42);
});

test("a drain gives what a selector matches, and then uses up the credit", async (t) => {
  const [queue, connection] = [randomUUID(), await connect(t, "BOTH")];
  await send(connection, queue, [1, 2, 3].map((n) => ({ body: n, application_properties: { n } })));
  const source = { address: queue, filter: rhea.filter.selector("n <> 2") };
  const [receiver, bodies] = [connection.open_receiver({ source, credit_window: 0 }), []];
  receiver.on("message", ({ message }) => bodies.push(message.body));
  receiver.add_credit(10);
  receiver.drain_credit();
  await once(receiver, "receiver_drained");
  assert.deepEqual([bodies, receiver.credit], [[1, 3], 0]);
});

test("the wrong port says where to go", async (t) => {
  const receiver = (await connect(t, "PRODUCER")).open_receiver("q");
  await once(receiver, "receiver_error");
  assert.match(receiver.error.description, /use the consumer port/);
});

// Runs in the page.

async function post({ user, password }, port, path, body) {
  const headers = { Authorization: `Basic ${btoa(`${user}:${password}`)}`, "Pillarbox-Type": "test" };
  return (await fetch(`http://127.0.0.1:${port}${path}`, { method: "POST", headers, body })).json();
}

function connectRhea({ user, password }, port) {
  const details = rheaUmd.websocket_connect(WebSocket)(`ws://127.0.0.1:${port}`, ["amqp"]);
  return rheaUmd.create_container().connect({ connection_details: details, username: user, password, reconnect: false });
}

function once(emitter, name) {
  return new Promise((resolve) => emitter.once(name, resolve));
}

function firstDelivery(port) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}`);
  socket.onopen = () => socket.send("SUBSCRIBE jobs\n");
  return new Promise((resolve, reject) => {
    socket.onmessage = ({ data }) => resolve(data.replace(/ \d+ 8 /, " AGE 8 "));
    socket.onerror = () => reject(new Error("the socket failed"));
  });
}

async function useEverything(settings) {
  const { producer, consumer } = settings;
  const sender = connectRhea(settings, producer).open_sender("jobs");
  await once(sender, "sendable");
  sender.send({ body: rheaUmd.message.data_section(new TextEncoder().encode("from rhea")) });
  await once(sender, "accepted");
  const { lease, messages } = await post(settings, consumer, "/queues/jobs/fetch");
  await post(settings, consumer, `/leases/${lease}/ack`);

  await post(settings, producer, "/queues/jobs", "from fetch");
  const connection = connectRhea(settings, consumer);
  const { message } = await once(connection.open_receiver("/queues/jobs"), "message");
  await new Promise((resolve) => setTimeout(resolve)); // rhea accepts the message after this handler.
  connection.close();
  await once(connection, "connection_close");

  await post(settings, producer, "/queues/jobs", "for text");
  return {
    fetchGotFromRhea: messages.map(({ body }) => body),
    rheaGotFromFetch: new TextDecoder().decode(message.body.content),
    textGot: await firstDelivery(consumer),
  };
}

function getRefused(settings) {
  const attempts = [firstDelivery(settings.consumer), post(settings, settings.producer, "/queues/jobs", "x")];
  return Promise.all(attempts.map((attempt) => attempt.catch((error) => error.message)));
}

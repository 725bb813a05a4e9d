// Calling the server.

const RETRY_MILLISECONDS = 1000;

class Refusal extends Error {}

let away = false;

// Calls the server, and keeps trying for as long as it is away.
async function ask(name, request = {}) {
  for (;;) {
    const text = await server[name](request).catch(() => undefined);
    if (typeof text === "string") {
      if (away) notify("");
      away = false;
      const reply = JSON.parse(text);
      if (reply.error) throw new Refusal(reply.error);
      return reply;
    }
    if (!away && name !== "catalogue" && (await server.catalogue({}).catch(() => undefined))) {
      throw new Refusal("The server could not do that. Nothing has changed.");
    }
    away = true;
    notify("The server is not answering. Your work is safe, and will carry on when it is back.", { lasting: true });
    await pause(RETRY_MILLISECONDS);
  }
}

// Wraps a handler so that a refusal is shown, not thrown.
const reporting = (handler) => async (...values) => {
  try {
    await handler(...values);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    for (const dialog of element.querySelectorAll("dialog")) dialog.close();
    notify(error.message);
  }
};

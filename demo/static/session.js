// The page's state, its history, and the one request that is in flight.

const HISTORY_LENGTH = 200;

class Session {
  state = null; // { model, edit }
  past = [];
  future = [];
  canonical = false;
  #jobs = [];
  #running = null;
  #current;
  #latest;
  #gesture = null; // { id, start, recorded }
  #descriptions = new Map();

  constructor(show) {
    this.show = show;
  }

  describe(model) {
    if (!this.#descriptions.has(model)) this.#descriptions.set(model, ask("describe", { model }));
    return this.#descriptions.get(model);
  }

  // Actions of one gesture are one step of history, and only the newest that waits is sent.
  act(action, id = Symbol()) {
    if (this.#jobs.at(-1)?.id === id) this.#jobs.pop();
    this.#enqueue(async () => {
      if (this.#gesture?.id !== id) this.#gesture = { id, start: this.state, recorded: false };
      const gesture = this.#gesture;
      await this.#draw(gesture.start, action, () => {
        if (!gesture.recorded) this.#record(gesture.start);
        gesture.recorded = true;
      });
    }, id);
  }

  open(state) {
    this.#jump(() => state, () => this.state && this.#record(this.state));
  }

  undo() {
    this.#jump(() => this.past.at(-1), () => this.past.pop() && this.future.push(this.state));
  }

  redo() {
    this.#jump(() => this.future.at(-1), () => this.future.pop() && this.past.push(this.state));
  }

  redraw() {
    this.#jump(() => this.state, () => {});
  }

  // The state once every action so far has been applied.
  async settled() {
    await this.#running;
    return this.state;
  }

  // Whether nothing has happened since a gesture, so that it can still be carried on.
  isLatest(id) {
    return id === this.#latest;
  }

  isWaitingOn(id) {
    return [this.#current, ...this.#jobs].some((job) => job?.id === id);
  }

  #jump(destination, commit) {
    this.#enqueue(async () => {
      this.#gesture = null;
      if (destination()) await this.#draw(destination(), { kind: "show" }, commit);
    });
  }

  #record(state) {
    this.past = [...this.past.slice(1 - HISTORY_LENGTH), state];
    this.future = [];
  }

  async #draw({ model, edit }, action, commit) {
    const description = await this.describe(model);
    const frame = await ask("frame", { model, edit, action, canonical: this.canonical });
    commit();
    this.state = { model, edit: frame.edit };
    // Painting waits its turn, so that the next request leaves first.
    setTimeout(() => this.show(frame, model, description));
  }

  #enqueue(run, id) {
    this.#latest = id;
    this.#jobs.push({ run, id });
    this.#running ??= this.#work();
  }

  async #work() {
    try {
      while ((this.#current = this.#jobs.shift())) await reporting(this.#current.run)();
    } finally {
      this.#running = null;
    }
  }
}

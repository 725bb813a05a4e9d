// The form that starts a run.

const PRACTICE_NOTE = "With no data, Start trains on a practice set: faces drawn by the bundled model, not photos.";

class PlanForm {
  #form = find("#plan");
  #size = find("[data-setting=size]");
  #uploaded = null; // { id, label }
  #defaults = null;
  #explanations = 0;

  constructor({ presets, max_upload }, onstarted) {
    const fields = this.#form.elements;
    fields.preset.replaceChildren(...presets.map((name) => new Option(name)));
    for (const [button, input] of [["#choose-folder", "#folder-files"], ["#choose-zip", "#zip-file"]]) {
      find(button).onclick = () => find(input).click();
      find(input).onchange = reporting(({ target }) => this.#upload(target, max_upload));
    }
    this.#form.oninput = ({ target }) => {
      if (target === fields.path) this.#uploaded = null;
      if (target === fields.preset || target === fields.start) this.#defaults = null;
      if (target.type !== "file") this.explain();
    };
    find("#check").onclick = reporting(() => this.#busy(async () => {
      const { picture, report } = await ask("check", this.#values());
      find("#checked-picture").src = picture;
      find("#checked-report").textContent = report;
      find("#checked").showModal();
    }));
    this.#form.onsubmit = reporting((event) => {
      event.preventDefault();
      return this.#busy(async () => {
        await this.explain();
        await onstarted((await ask("start", this.#values())).name);
        fields.name.value = "";
        await this.explain();
      });
    });
    this.explain();
  }

  offer(models) {
    const select = this.#form.elements.start;
    setOptions(select, [["", "Nothing"], ...models.map((name) => [name, name])]);
  }

  // Shows the command that Start would run, or what is wrong with the form.
  async explain() {
    const turn = ++this.#explanations;
    const fields = this.#form.elements;
    find("#data-note").textContent = this.#uploaded?.label ?? (fields.path.value.trim() ? "" : PRACTICE_NOTE);
    const reply = await ask("explain", this.#values()).catch((refusal) => ({ refusal }));
    if (turn !== this.#explanations) return;
    find("#command").textContent = reply.refusal?.message ?? reply.command;
    find("#command").classList.toggle("refused", Boolean(reply.refusal));
    if (reply.refusal) return;
    fields.name.placeholder = reply.name;
    if (!this.#defaults) this.#showDefaults(reply.defaults);
  }

  #showDefaults(defaults) {
    this.#defaults = defaults;
    this.#size.value = defaults.size;
    this.#size.disabled = Boolean(this.#form.elements.start.value);
    for (const [name, value] of Object.entries(defaults).filter(([name]) => !["size", "method"].includes(name))) {
      if (!find(`[data-setting=${name}]`)) {
        const input = make("input", { type: "text" });
        input.dataset.setting = name;
        find("#settings").append(make("label", {}, name, input));
      }
      find(`[data-setting=${name}]`).placeholder = value;
    }
  }

  #values() {
    const { minutes, seed, ...texts } = Object.fromEntries(new FormData(this.#form));
    const changed = [...this.#form.querySelectorAll("[data-setting]")].filter(
      (input) => input.value.trim() && (input !== this.#size || (this.#defaults && input.value != this.#defaults.size)));
    const settings = Object.fromEntries(changed.map((input) => [input.dataset.setting, input.value.trim()]));
    return { ...texts, minutes: Number(minutes), seed: Number(seed), upload: this.#uploaded?.id ?? null, settings };
  }

  async #upload(input, limit) {
    const files = [...input.files];
    input.value = "";
    if (!files.length) return;
    const name = files[0].webkitRelativePath.split("/")[0] || files[0].name;
    await this.#busy(async () => {
      const id = await upload(files, limit, (share) => (find("#data-note").textContent = `Copying ${name}: ${Math.round(100 * share)}%`));
      this.#uploaded = { id, label: `Chosen: ${name}` };
      this.#form.elements.path.value = "";
    }).finally(() => this.explain());
  }

  async #busy(work) {
    const buttons = this.#form.querySelectorAll("button");
    for (const button of buttons) button.disabled = true;
    try {
      await work();
    } finally {
      for (const button of buttons) button.disabled = false;
    }
  }
}

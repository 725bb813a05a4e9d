// Taking a face home and bringing it back: saving, opening, animations and figures.

const MAX_EDIT_BYTES = 2 ** 20;
const MAX_KEPT = 12;

class Files {
  #kept = []; // { model, edit, picture }

  constructor(session) {
    this.session = session;
    for (const button of element.querySelectorAll("[data-save]")) {
      button.onclick = reporting(() => this.#save(button.dataset.save));
    }
    find("#open").onclick = () => find("#edit-file").click();
    find("#edit-file").onchange = async ({ target }) => {
      const files = [...target.files];
      target.value = "";
      for (const file of files) await reporting(() => this.#open(file))();
    };
    find("#show-figures").onclick = reporting(() => this.#drawFigures());
    find("#show-animation").onclick = () => find("#animation").showModal();
    find("#keep").onclick = reporting(async () => this.#keep(await session.settled()));
    find("#sweep").onclick = reporting(() => this.#animate({ sweep: find("#sweep-control").value }));
    find("#morph").onclick = reporting(() => this.#animate({ morph: this.#keptHere().map(({ edit }) => edit) }));
  }

  build(controls) {
    find("#sweep-control").replaceChildren(...controls.map(({ name, label }) => new Option(label, name, false, name === "smile")));
    this.#showKept();
  }

  async #save(kind) {
    const state = await this.session.settled();
    const original = kind === "json" ? undefined : originals.get(state.edit.photo?.digest);
    const file = original && (await base64(original));
    const saved = await whileWaiting("#saving", () => ask("save", { ...state, kind, file }));
    const href = URL.createObjectURL(await (await fetch(saved.file)).blob());
    make("a", { href, download: `face.${kind}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    if (kind === "json") await this.#keep(state);
    else if (state.edit.photo && !original) notify("Only the crop was saved. Upload the photo again to save it whole.");
  }

  async #open(file) {
    if (file.size > MAX_EDIT_BYTES) throw new Refusal(`${file.name} is larger than 1 MiB, the limit for a saved edit.`);
    const opened = await ask("reopen", { model: this.session.state.model, name: file.name, file: await base64(file) });
    this.session.open(opened);
    await this.#keep(opened);
  }

  // A morph is drawn by the generator, so of a photo it takes the likeness.
  async #keep({ model, edit }) {
    const face = { model, edit: { ...edit, photo: null } };
    face.picture = (await ask("frame", face)).picture;
    const others = this.#kept.filter(({ edit }) => JSON.stringify(edit) !== JSON.stringify(face.edit));
    this.#kept = [...others, face].slice(-MAX_KEPT);
    this.#showKept();
  }

  #keptHere() {
    return this.#kept.filter(({ model }) => model === this.session.state.model);
  }

  #showKept() {
    const buttons = this.#keptHere().map((face) => faceButton(face.picture, "Remove this face", () => {
      this.#kept = this.#kept.filter((other) => other !== face);
      this.#showKept();
    }));
    find("#kept").replaceChildren(...buttons);
    find("#morph").disabled = buttons.length < 2;
  }

  async #animate(choice) {
    const encoding = find("#encoding").value;
    const { animation } = await this.#askFor("#animation", "animate", { encoding, ...choice });
    find("#animation-result").src = animation;
    Object.assign(find("#download-animation"), { href: animation, download: `face.${encoding}`, hidden: false });
  }

  async #drawFigures() {
    find("#figures").showModal();
    const { components, grid } = await this.#askFor("#figures", "figures", {});
    find("#figure-components").src = components;
    find("#figure-grid").src = grid;
  }

  #askFor(dialog, name, request) {
    return whileWaiting(`${dialog} .pair`, async () => ask(name, { ...(await this.session.settled()), ...request }));
  }
}

// Choosing the face to start from.

const randomSeed = () => Math.floor(Math.random() * 1e6);

function faceButton(picture, label, onclick) {
  return make("button", { title: label, ariaLabel: label, onclick }, make("img", { src: picture, alt: "" }));
}

class Gallery {
  constructor(session) {
    this.session = session;
    const reseed = (shape_seed, appearance_seed) => session.act({ kind: "reseed", shape_seed, appearance_seed });
    const both = (seed) => reseed(seed, seed);
    find("#new-face").onclick = () => both(randomSeed());
    find("#new-shape").onclick = () => reseed(randomSeed(), null);
    find("#new-appearance").onclick = () => reseed(null, randomSeed());
    find("#seed").onchange = ({ target: { valueAsNumber: seed } }) =>
      Number.isSafeInteger(seed) && seed >= 0 ? both(seed) : notify("A seed is a whole number, 0 or more.");
  }

  build(model, { gallery }) {
    const buttons = gallery.map(({ edit, picture }) =>
      faceButton(picture, `Start from seed ${edit.origin.shape_seed}`, () => this.session.open({ model, edit })));
    find("#gallery").replaceChildren(...buttons);
  }

  show({ edit: { origin, photo } }) {
    const seed = !photo && origin.shape_seed === origin.appearance_seed ? String(origin.shape_seed) : "";
    if (seed !== this.seed) find("#seed").value = this.seed = seed;
  }
}

// The photo card: choosing a photo, correcting its landmarks, and the three things to do with it.

const MAX_PHOTO_BYTES = 60 * 2 ** 20;

// Photos that were opened in this tab, by their digest, so that an edit can be saved at full size.
const originals = new Map();

class PhotoCard {
  #upload = null; // { name, file, picture, size, faces }
  #landmarks = null;
  #transfer = null; // Changing strength, part or a landmark redoes the last transfer.
  #grab = null;
  #byHand = false;

  constructor(session) {
    this.session = session;
    this.view = find("#photo-view");
    const open = reporting((file) => file && this.#open(file));
    find("#choose-photo").onclick = () => find("#photo-file").click();
    find("#photo-file").onchange = ({ target }) => {
      open(target.files[0]);
      target.value = "";
    };
    document.addEventListener("paste", ({ clipboardData }) => currentTab() === "editor" && open(clipboardData.files[0]));
    element.addEventListener("dragover", (event) => event.preventDefault());
    element.addEventListener("drop", (event) => {
      event.preventDefault();
      open(event.dataTransfer.files[0]);
    });
    find("#use-webcam").onclick = reporting(async () => open(await snapshot()));
    find("#close-photo").onclick = () => this.#close();
    find("#place-by-hand").onclick = () => this.#placeByHand();
    find("#take-shape").onclick = () => this.#takeShape({ afresh: true });
    find("#strength").oninput = find("#part").onchange = () => this.#takeShape();
    find("#take-appearance").onclick = reporting(async () => {
      const { appearance } = (await this.#fit()).edit;
      session.act({ kind: "appearance", values: appearance });
    });
    find("#edit-photo").onclick = reporting(async () => session.open(await this.#fit()));
    for (const input of [find("#hand-size"), find("#hand-angle")]) input.oninput = () => this.#turnAndScale();
    this.view.onpointerdown = (event) => this.#press(event);
    this.view.onpointermove = (event) => this.#move(event);
    this.view.onlostpointercapture = () => (this.#grab = null);
  }

  build({ mean, traits }) {
    this.mean = mean;
    Object.assign(find("#part"), { disabled: !traits.length, value: "everything" });
    if (this.#landmarks && this.#landmarks.length !== mean.length) this.#close();
  }

  async #open(file) {
    if (file.size > MAX_PHOTO_BYTES) throw new Refusal(`${file.name} is larger than 60 MiB, the limit for a photo.`);
    const sent = { name: file.name, file: await base64(file) };
    const found = await whileWaiting("#photo-card", () => ask("find", { model: this.session.state.model, ...sent }));
    this.#upload = { ...sent, ...found };
    if (found.digest) originals.set(found.digest, file);
    find("#photo-details").hidden = find("#close-photo").hidden = false;
    find("#photo-details").scrollIntoView({ block: "nearest" });
    const image = found.picture && makeSvg("image", { href: found.picture, width: found.size[0], height: found.size[1], preserveAspectRatio: "none" });
    find("#photo-image").replaceChildren(image || "");
    const choices = found.faces.map((landmarks, index) => {
      const thumbnail = makeSvg("svg", { viewBox: around(landmarks, 1.4).join(" ") });
      thumbnail.append(makeSvg("use", { href: "#photo-image" }));
      return make("button", { ariaLabel: `Face ${index + 1}`, onclick: () => this.#choose(landmarks) }, thumbnail);
    });
    find("#photo-faces").replaceChildren(...(choices.length > 1 ? choices : []));
    this.#transfer = null;
    // The photo of the edit that is open comes back only so that the edit can be saved whole.
    const returning = found.digest && found.digest === this.session.state.edit.photo?.digest;
    this.#choose(found.faces[0] ?? null, { take: !returning });
  }

  #close() {
    this.#upload = this.#landmarks = null;
    find("#photo-details").hidden = find("#close-photo").hidden = true;
    find("#photo-image").replaceChildren();
  }

  #choose(landmarks, { byHand = false, take = !byHand } = {}) {
    const { picture, size, faces } = this.#upload;
    this.#landmarks = landmarks;
    this.#byHand = byHand;
    const box = landmarks && !byHand ? around(landmarks, 1.5) : around([[0, 0], size], 1);
    this.view.setAttribute("viewBox", box.join(" "));
    this.radius = box[2] / 130;
    [...find("#photo-faces").children].forEach((button, index) => (button.ariaPressed = faces[index] === landmarks));
    find("#no-face").hidden = Boolean(landmarks);
    find("#photo-actions").hidden = !landmarks;
    find("#by-hand").hidden = !byHand;
    find("#take-appearance").disabled = find("#edit-photo").disabled = !picture;
    this.#drawLandmarks();
    if (landmarks && take) this.#takeShape();
  }

  #drawLandmarks() {
    const circles = (this.#landmarks ?? []).map(([cx, cy]) => makeSvg("circle", { cx, cy, r: this.radius }));
    find("#photo-points").replaceChildren(...circles);
  }

  #placeByHand() {
    const [width, height] = this.#upload.size;
    const side = Math.min(width, height) * 0.6;
    find("#hand-size").value = find("#hand-angle").value = 0;
    this.hand = { size: 0, angle: 0 };
    this.#choose(this.mean.map(([x, y]) => [width / 2 + (x - 0.5) * side, height / 2 + (y - 0.6) * side]), { byHand: true });
  }

  #turnAndScale() {
    const hand = { size: find("#hand-size").valueAsNumber, angle: find("#hand-angle").valueAsNumber };
    const [left, top, side] = around(this.#landmarks, 1);
    const [x, y] = [left + side / 2, top + side / 2];
    const matrix = new DOMMatrix().translate(x, y).rotate(hand.angle - this.hand.angle).scale(2 ** (hand.size - this.hand.size)).translate(-x, -y);
    this.hand = hand;
    this.#shift(this.#landmarks, ([x, y]) => matrix.transformPoint({ x, y }));
  }

  #shift(points, destination) {
    for (const point of points) ({ x: point[0], y: point[1] } = destination(point));
    this.#drawLandmarks();
    if (this.session.isLatest(this.#transfer)) this.#takeShape();
  }

  #place({ clientX, clientY }) {
    return new DOMPoint(clientX, clientY).matrixTransform(this.view.getScreenCTM().inverse());
  }

  // Near a landmark, a drag moves that one. Elsewhere it moves a shape that is being placed by hand.
  #press(event) {
    if (!this.#landmarks) return;
    const last = this.#place(event);
    const distances = this.#landmarks.map(([x, y]) => Math.hypot(x - last.x, y - last.y));
    const least = Math.min(...distances);
    const near = least < this.radius * (this.#byHand ? 2.5 : 8);
    if (!near && !this.#byHand) return;
    this.#grab = { last, points: near ? [this.#landmarks[distances.indexOf(least)]] : this.#landmarks };
    this.view.setPointerCapture(event.pointerId);
  }

  #move(event) {
    if (!this.#grab) return;
    const [from, to] = [this.#grab.last, this.#place(event)];
    this.#grab.last = to;
    this.#shift(this.#grab.points, ([x, y]) => ({ x: x + to.x - from.x, y: y + to.y - from.y }));
  }

  #takeShape({ afresh = false } = {}) {
    if (afresh || !this.session.isLatest(this.#transfer)) this.#transfer = Symbol();
    const strength = find("#strength").valueAsNumber;
    find("#strength + output").textContent = strength.toFixed(2);
    const landmarks = structuredClone(this.#landmarks);
    this.session.act({ kind: "transfer", landmarks, part: find("#part").value, strength }, this.#transfer);
  }

  async #fit() {
    const { name, file } = this.#upload;
    const { model } = this.session.state;
    const { edit } = await whileWaiting("#photo-card", () => ask("fit", { model, name, file, landmarks: this.#landmarks }));
    return { model, edit };
  }
}

// A photo from the webcam, or nothing if the dialog is closed without one.
async function snapshot() {
  const stream = await navigator.mediaDevices.getUserMedia({ video: { width: 1280, facingMode: "user" } }).catch(() => {
    throw new Refusal("The webcam could not be opened: check that there is one, and that this page may use it.");
  });
  const [dialog, video] = [find("#webcam"), find("#webcam video")];
  dialog.returnValue = "";
  video.srcObject = stream;
  await video.play();
  dialog.showModal();
  await new Promise((resolve) => (dialog.onclose = resolve));
  const canvas = make("canvas", { width: video.videoWidth, height: video.videoHeight });
  canvas.getContext("2d").drawImage(video, 0, 0);
  for (const track of stream.getTracks()) track.stop();
  if (dialog.returnValue !== "take") return undefined;
  return new File([await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.95))], "webcam.jpg");
}

// Sends a folder or a zip to the server, in pieces that each fit a request.

const REQUEST_BYTES = 8 * 2 ** 20;
const REQUEST_PIECES = 500;

const uploadId = () => [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

function* piecesOf(file) {
  for (let offset = 0; offset < file.size; offset += REQUEST_BYTES) {
    yield { path: file.webkitRelativePath || file.name, offset, blob: file.slice(offset, offset + REQUEST_BYTES) };
  }
}

// Resolves to the upload's id. `onprogress` gets the share that is sent.
async function upload(files, limit, onprogress) {
  const total = files.reduce((sum, file) => sum + file.size, 0);
  if (total > limit) throw new Refusal(`An upload may be at most ${limit / 2 ** 30} GiB: give the data's path.`);
  if (!total) throw new Refusal("That is empty.");
  const id = uploadId();
  const waiting = files.flatMap((file) => [...piecesOf(file)]).reverse();
  for (let sent = 0; waiting.length; onprogress(sent / total)) {
    const pieces = [];
    for (const end = sent + REQUEST_BYTES; waiting.length && sent < end && pieces.length < REQUEST_PIECES; ) {
      const { path, offset, blob } = waiting.pop();
      pieces.push({ path, offset, content: await base64(blob) });
      sent += blob.size;
    }
    await ask("upload", { upload: id, pieces });
  }
  return id;
}

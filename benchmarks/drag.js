// Moves a slider, or a landmark that the mouse holds, once every screen refresh. An input's delay
// lasts until a picture that includes it has loaded, and the next refresh has begun.
async ({ seconds, slider, landmark }) => {
  const inputs = [];
  const sent = []; // For each request, how many inputs it includes.
  const delays = [];
  let frames = 0;

  const plainFetch = window.fetch;
  window.fetch = (url, options) => {
    if (options?.body?.includes?.('"fn_name":"frame"')) sent.push(inputs.length);
    return plainFetch(url, options);
  };
  let answered = 0;
  const loaded = ({ target }) => {
    if (!target.matches("#face, #stock img")) return;
    frames++;
    const included = inputs.slice(answered, (answered = sent.shift() ?? answered));
    requestAnimationFrame(() => delays.push(...included.map((time) => performance.now() - time)));
  };
  document.addEventListener("load", loaded, true);

  const started = performance.now();
  while (performance.now() - started < 1000 * seconds) {
    await new Promise(requestAnimationFrame);
    const phase = (performance.now() - started) / 400;
    inputs.push(performance.now());
    if (slider) {
      const input = document.querySelector(slider);
      input.value = 2 * Math.sin(phase);
      input.dispatchEvent(new Event("input", { bubbles: true }));
    } else {
      const place = { clientX: landmark[0] + 25 * Math.sin(phase), clientY: landmark[1] + 15 * Math.cos(phase) };
      document.querySelector("#overlay").dispatchEvent(new PointerEvent("pointermove", { pointerId: 1, ...place }));
    }
  }
  const rate = frames / seconds;
  await new Promise((resolve) => setTimeout(resolve, 1000));
  document.removeEventListener("load", loaded, true);
  window.fetch = plainFetch;
  return { rate, delay: delays.sort((a, b) => a - b)[delays.length >> 1] ?? null };
}

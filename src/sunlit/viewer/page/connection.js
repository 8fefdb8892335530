// The one WebSocket: JSON both ways, and JPEG frames from the server.

const CLOSED_FOR_GOOD = 4000;
const FIRST_RETRY_MS = 200;
const LONGEST_RETRY_MS = 3000;

export class Connection {
  #socket;
  #handlers;
  #retryMs = FIRST_RETRY_MS;
  #showing = Promise.resolve();

  /** `onLink` is told "open", "lost" or "ended". */
  constructor(handlers) {
    this.#handlers = handlers;
    this.#open();
  }

  send(type, fields = {}) {
    if (this.#socket.readyState === WebSocket.OPEN) {
      this.#socket.send(JSON.stringify({ type, ...fields }));
    }
  }

  #open() {
    const address = new URL("socket", location.href);
    address.protocol = address.protocol.replace("http", "ws");
    this.#socket = new WebSocket(address);
    this.#socket.onopen = () => {
      this.#retryMs = FIRST_RETRY_MS;
      this.#handlers.onLink("open");
    };
    this.#socket.onmessage = ({ data }) => this.#receive(data);
    this.#socket.onclose = ({ code }) => this.#retry(code);
  }

  #receive(data) {
    if (typeof data === "string") return this.#handlers.onState(JSON.parse(data));
    // Frames take turns, or a small one could overtake a large one. The server waits to hear that
    // they are shown, so none can pile up.
    this.#showing = this.#showing
      .then(() => this.#handlers.onFrame(data))
      .catch(reportError)
      .then(() => this.send("shown"));
  }

  async #retry(code) {
    if (code === CLOSED_FOR_GOOD) return this.#handlers.onLink("ended");
    this.#handlers.onLink("lost");
    await new Promise((resolve) => setTimeout(resolve, this.#retryMs));
    this.#retryMs = Math.min(2 * this.#retryMs, LONGEST_RETRY_MS);
    // A new viewer on this port has another token.
    const reply = await fetch(".", { method: "HEAD" }).catch(() => null);
    if (reply?.status === 403) this.#handlers.onLink("ended");
    else this.#open();
  }
}

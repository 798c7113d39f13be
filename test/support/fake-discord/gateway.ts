import { randomUUID } from 'node:crypto';
import { WebSocketServer } from 'ws';

export const INTENTS = { guilds: 1, messages: 1 << 9, direct: 1 << 12, content: 1 << 15 };

/** The gateway. A session collects events while its socket is away, and only a resume replays them. */
export function createGateway(server, { url, heartbeatMs, violations, accepts, greeting }) {
  const sockets = new WebSocketServer({ server });
  const sessions = new Map();
  const silent = new WeakSet();
  const state = { opened: 0, identified: 0, beats: 0, contentAllowed: true, refusing: false };

  const live = ({ socket }) => socket?.readyState === 1 && !silent.has(socket);
  function dispatch(session, t: string, d: object) {
    const frame = JSON.stringify({ op: 0, t, d, s: session.frames.length + 1 });
    session.frames.push(frame);
    if (live(session)) session.socket.send(frame);
  }

  function identify(socket, { intents }) {
    state.identified++;
    if (intents & INTENTS.content && !state.contentAllowed) return socket.close(4014, 'Disallowed intent(s).');
    const session = { socket, intents, frames: [] };
    const id = randomUUID();
    sessions.set(id, session);
    const { ready, guilds } = greeting();
    dispatch(session, 'READY', { ...ready, v: 10, session_id: id, resume_gateway_url: `${url}/resume` });
    // Servers announce themselves a little later.
    if (intents & INTENTS.guilds)
      setTimeout(() => guilds().map((guild) => dispatch(session, 'GUILD_CREATE', guild)), 5);
  }

  function resume(socket, { session_id: id, seq }) {
    const session = sessions.get(id);
    if (!session) return socket.send(JSON.stringify({ op: 9, d: false }));
    session.socket = socket;
    for (const frame of session.frames.slice(seq)) socket.send(frame);
    dispatch(session, 'RESUMED', {});
  }

  sockets.on('connection', (socket, request) => {
    socket.on('error', () => socket.terminate());
    state.opened++;
    if (state.refusing) return socket.terminate();
    socket.on('message', (data: Buffer) => {
      const { op, d } = JSON.parse(data.toString());
      if (silent.has(socket)) return;
      if (op === 1) state.beats++;
      if (op === 1) socket.send(JSON.stringify({ op: 11 }));
      else if (op !== 2 && op !== 6) violations.push(`The gateway was sent op ${op}`);
      else if (!accepts(d.token)) socket.close(4004, 'Authentication failed.');
      else if (op === 2) identify(socket, d);
      else if (request.url.startsWith('/resume')) resume(socket, d);
      else violations.push('A session was resumed at the wrong address');
    });
    socket.on('close', (code) => {
      if (code !== 1000 && code !== 1001) return;
      for (const [id, session] of sessions) if (session.socket === socket) sessions.delete(id);
    });
    socket.send(JSON.stringify({ op: 10, d: { heartbeat_interval: heartbeatMs } }));
  });

  const each = (act) => () => {
    for (const socket of sockets.clients) act(socket);
  };
  return {
    state,
    count: () => sockets.clients.size,
    connected: () => [...sessions.values()].some(live),
    /** `data` may depend on the session's intents. */
    emit(type: string, data, intent = 0) {
      for (const session of sessions.values()) {
        if ((session.intents & intent) === intent)
          dispatch(session, type, typeof data === 'function' ? data(session.intents) : data);
      }
    },
    forget: () => sessions.clear(),
    drop: each((socket) => socket.terminate()),
    silence: each((socket) => silent.add(socket)),
    askToReconnect: each((socket) => socket.send(JSON.stringify({ op: 7, d: null }))),
    closeWith: (code: number) => each((socket) => socket.close(code))(),
    close() {
      for (const socket of sockets.clients) socket.terminate();
      sockets.close();
    },
  };
}

import { randomUUID } from 'node:crypto';
import { WebSocketServer } from 'ws';

const RETRY_AFTER_MS = [3000, 60_000, 300_000];

/** Socket Mode. Every event is sent twice, and again while it is not acknowledged. Nothing is queued for an absent bot. */
export function createSockets(server, clock, violations: string[]) {
  const sockets = new WebSocketServer({ server, autoPong: false });
  const tickets = new Set<string>();
  const silent = new WeakSet();
  const waiting = new Map<string, () => void>();
  const timers = new Set<() => void>();
  const acked = new Set<string>();
  const state = { opened: 0, rivals: 0 };
  let turn = 0;

  sockets.on('connection', (socket, request) => {
    socket.on('error', () => socket.terminate());
    if (!tickets.delete(request.url)) {
      violations.push('A socket address was reused or made up');
      return socket.terminate();
    }
    state.opened++;
    socket.on('ping', (data) => silent.has(socket) || socket.pong(data));
    socket.on('message', (data: Buffer) => waiting.get(JSON.parse(data.toString()).envelope_id)?.());
    socket.send(JSON.stringify({ type: 'hello', num_connections: sockets.clients.size + state.rivals }));
  });

  function send(key: string, envelope: object) {
    const id = randomUUID();
    const open = [...sockets.clients];
    const socket = open[turn++ % open.length];
    if (!socket || silent.has(socket)) return;
    waiting.set(id, () => acked.add(key));
    socket.send(JSON.stringify({ ...envelope, envelope_id: id }));
  }

  return {
    state,
    acked,
    count: () => sockets.clients.size,
    ticket() {
      const path = `/link/?ticket=${randomUUID()}`;
      tickets.add(path);
      return path;
    },
    event(key: string, event: object) {
      if (sockets.clients.size === 0) return;
      const payload = { type: 'event_callback', team_id: 'T0TEAM', event_id: `Ev${key}`, event };
      const attempt = (count: number) => {
        if (acked.has(key) && count > 0) return;
        send(key, { type: 'events_api', payload, retry_attempt: count });
        if (count < RETRY_AFTER_MS.length) timers.add(clock.after(RETRY_AFTER_MS[count], () => attempt(count + 1)));
      };
      attempt(0);
      send(key, { type: 'events_api', payload, retry_attempt: 1 });
    },
    /** A command or a click: sent once, and due in three seconds of real time. */
    request(key: string, type: string, payload: object) {
      if (sockets.clients.size === 0) throw new Error('The bot is not connected, so Slack would show an error');
      send(key, { type, payload, accepts_response_payload: true });
      const timer = setTimeout(() => acked.has(key) || violations.push(`${type} was not acknowledged in 3 s`), 3000);
      timers.add(() => clearTimeout(timer));
    },
    drop() {
      for (const socket of sockets.clients) socket.terminate();
    },
    silence() {
      for (const socket of sockets.clients) silent.add(socket);
    },
    disconnect(reason: string) {
      for (const socket of sockets.clients) socket.send(JSON.stringify({ type: 'disconnect', reason }));
    },
    close() {
      for (const cancel of timers) cancel();
      for (const socket of sockets.clients) socket.terminate();
      sockets.close();
    },
  };
}

import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { listenPrivately, socketPath } from '../web/socket-path.ts';

// A worker has no control API. `roomful shutdown` writes one word to this socket, and reads until the worker has gone.

type StopRequest = 'drain' | 'stop';

const SOCKET = 'worker.sock';

/**
 * Call only with the home folder's lock held. `onRequest` returns the line to answer with. Resolves to the function that
 * tells every caller that the worker has gone.
 */
export async function listenForStop(home: string, onRequest: (request: StopRequest) => string): Promise<() => void> {
  const callers = new Set<Socket>();
  const server = createServer((socket) => {
    callers.add(socket);
    socket.on('error', () => {}).on('close', () => callers.delete(socket));
    socket.once('data', (data) => {
      const request = String(data).trim();
      if (request === 'drain' || request === 'stop') socket.write(`${onRequest(request)}\n`);
      else socket.destroy();
    });
  });
  await listenPrivately(server, socketPath(home, SOCKET));
  return () => {
    server.close();
    for (const socket of callers) socket.destroySoon();
  };
}

/** Stops the worker on this home folder, and resolves when it has gone. Resolves to false if there is none. */
export async function stopWorker(home: string, request: StopRequest, print: (line: string) => void): Promise<boolean> {
  const socket = connect(socketPath(home, SOCKET));
  const closed = new Promise((resolve) => socket.on('error', () => {}).on('close', resolve));
  if (!(await once(socket, 'connect').catch(() => false))) return false;
  socket.write(`${request}\n`);
  createInterface({ input: socket })
    .on('line', print)
    .on('error', () => {});
  await closed;
  return true;
}

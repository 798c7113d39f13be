// A room's first folder has the number 0, and each attempt of its races the next. A host knows each as a room of its own.

/** A folder's id on its host. */
export function folderId(room: string, attempt: number): string {
  return attempt === 0 ? room : `${room}--${attempt}`;
}

export function parseFolderId(id: string): { room: string; attempt: number } {
  const [, room = id, attempt = '0'] = /^(.+)--([1-9]\d*)$/.exec(id) ?? [];
  return { room, attempt: Number(attempt) };
}

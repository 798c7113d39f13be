import { LOCAL, type Message, type Place } from '../../router/model/chat.ts';
import type { Upload, View } from '../../router/model/views.ts';
import { DeliveryError, type Inbox, type Platform } from '../platform.ts';

/** The platform of rooms outside any chat service. Clients read them from the log, so storing a post delivers it. */
export class LocalPlatform implements Platform {
  readonly name = LOCAL;
  readonly trusted = true;

  async connect(inbox: Inbox): Promise<void> {
    inbox.connected();
  }

  healthy(): boolean {
    return true;
  }

  split(view: View): View[] {
    return [view];
  }

  async post(_place: Place, _part: View, id: string): Promise<string> {
    return id;
  }

  async upload(_place: Place, _file: Upload, id: string): Promise<string> {
    return id;
  }

  async openThread(): Promise<Place> {
    throw new DeliveryError('refused', 'A local room has no threads.');
  }

  /** Exists so that the room posts no progress messages. Clients take streamed text from the feed. */
  stream(): void {}

  async close(): Promise<void> {}
  async edit(): Promise<void> {}
  async remove(): Promise<void> {}
  async react(): Promise<void> {}
  async postPrivately(): Promise<void> {}

  async find(): Promise<undefined> {
    return undefined;
  }

  async context(): Promise<Message[]> {
    return [];
  }

  async missed(): Promise<Message[]> {
    return [];
  }
}

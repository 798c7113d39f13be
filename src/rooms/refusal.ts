import { truncateMiddle } from '../base/truncate.ts';
import { DeliveryError } from '../platforms/platform.ts';
import { type BotMessage, notice } from '../router/model/views.ts';

/** A request that cannot be met. Its message is for the person who made it. */
export class Refusal extends Error {
  override name = 'Refusal';

  constructor(message: string) {
    super(truncateMiddle(message));
  }
}

/** Tells a person why Roomful or the platform refused their request. Throws any other error again. */
export function refusalNotice(error: unknown): BotMessage {
  if (error instanceof Refusal) return notice(error.message);
  if (error instanceof DeliveryError) return notice(`That did not work: ${error.message}`);
  throw error;
}

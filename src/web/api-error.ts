import { CommandError } from '../base/errors.ts';

/** The bot has refused a request, and the message says why. */
export class ApiError extends CommandError {
  override name = 'ApiError';
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

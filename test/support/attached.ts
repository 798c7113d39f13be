/** A file that a person attaches, on either fake platform. */
export interface Attached {
  name: string;
  content: string | Buffer;
  mediaType?: string;
  /** The size that the platform reports, where that is not the content's. */
  bytes?: number;
  /** The platform made it from a long paste, and names it itself. */
  paste?: boolean;
  broken?: 'sign-in' | 'missing';
  /** Sets fields of the file as the platform would send them. */
  raw?: object;
}

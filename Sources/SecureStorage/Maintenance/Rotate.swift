/// What a rotation did.
public struct Rotation: Sendable {
  /// The generation that the store is encrypted with now.
  public let keyGeneration: Int
  /// How many files this call re-encrypted.
  public let resealed: Int
  /// Whether it continued a rotation that had been interrupted.
  public let wasResumed: Bool
}

extension SecureStore {
  /// Makes a new master key and seals every file again, while the store stays in use. If it is
  /// interrupted, calling it again resumes it, or starts over with yet another key if a slot was removed
  /// or a passphrase changed meanwhile. Revisions do not change.
  ///
  /// Over a damaged entity it finishes the rest, keeps the old key, and throws an error that names it.
  /// The old key stays in the key file until `forgetRetiredKeys()`.
  @discardableResult
  public func rotate(progress: ProgressHandler? = nil) throws -> Rotation {
    let outcome = try opened().database.rotate(progress: progress.map { handler in { handler($0, nil) } })
    return Rotation(
      keyGeneration: Int(outcome.generation), resealed: outcome.resealed, wasResumed: outcome.wasResumed)
  }
}

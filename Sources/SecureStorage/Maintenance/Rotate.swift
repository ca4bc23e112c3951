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
  /// Makes a new master key and re-encrypts every file, while the store stays in use. Revisions do not
  /// change.
  ///
  /// If it is interrupted, calling it again resumes it, or starts over with yet another key if a slot was
  /// removed or a passphrase changed meanwhile. The old key stays in the key file until it is forgotten.
  ///
  /// ```swift
  /// try store.rotate()
  /// let forgotten = try store.forgetRetiredKeys()
  /// ```
  ///
  /// - Throws: `recordDamaged`, naming the damaged records, after it has re-encrypted all others; or `busy`
  ///   if another rotation does not finish in time.
  @discardableResult
  public func rotate(progress: ProgressHandler? = nil) throws -> Rotation {
    let database = try opened().database
    let outcome = try database.rotate(progress: database.read { try $0.counting(towards: progress) })
    return Rotation(
      keyGeneration: Int(outcome.generation), resealed: outcome.resealed, wasResumed: outcome.wasResumed)
  }
}

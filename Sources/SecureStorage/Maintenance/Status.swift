import FoundationEssentials

/// A store's size and the state of its keys.
public struct StoreStatus: Sendable {
  /// Where the rotation of the master key stands.
  public struct RotationState: Hashable, Sendable, CustomStringConvertible {
    /// Its name, as `secstore status --json` prints it.
    public let description: String

    /// Nothing to do.
    public static let idle: Self = Self(description: "idle")
    /// The key is a year old, has encrypted 256 GiB, or has been retired by a copy of this store.
    public static let due: Self = Self(description: "due")
    /// A rotation has begun and not finished. Rotating again resumes it.
    public static let inProgress: Self = Self(description: "in_progress")
  }

  /// The store's id.
  public let id: UUID
  /// 1, or 2 once the store uses something that release 1 cannot read.
  public let format: Int
  /// How many records there are, of all owners.
  public let recordCount: Int
  /// The total length of their documents.
  public let recordBytes: Int
  /// The generation of the master key that new files are encrypted with.
  public let keyGeneration: Int
  /// The generations that the key file still holds and this store no longer needs.
  public let retiredGenerations: [Int]
  /// The key file in use.
  public let keyFile: URL
  /// Where the rotation of the master key stands.
  public let rotation: RotationState
  /// Whether an anchor outside the store protects against putting back an older copy.
  public let hasRollbackProtection: Bool
  /// Whether the key file is older than the one that the store last used. It may hold a removed slot,
  /// so it opens the store but cannot be changed or rotated until `repair` accepts it.
  public let isKeyFileOutdated: Bool
}

extension SecureStore {
  /// libsodium advises at most about 350 GB under one AES-GCM key.
  private static let rotationBytes: UInt64 = 256 << 30
  private static let rotationAge: TimeInterval = 365 * 24 * 60 * 60

  /// The store's size and the state of its keys. It reads no record.
  public func status() throws -> StoreStatus {
    let database = try opened().database
    let (totals, encryptedBytes) = try database.read { ($0.totals, $0.encryptedBytes) }
    let masterKeys = database.masterKeys
    // Where the file can no longer be read, what was read of it before is still the best answer.
    if masterKeys.serial < totals.keySerial { try? masterKeys.reload() }
    let generations = masterKeys.generations
    let isOld = generations.contains {
      $0.number > totals.generation
        || ($0.number == totals.generation
          && options.clock.now.timeIntervalSince($0.createdAt) >= Self.rotationAge)
    }
    return StoreStatus(
      id: id, format: try database.read { $0.position.format }, recordCount: Int(totals.recordCount),
      recordBytes: Int(totals.recordBytes),
      keyGeneration: Int(totals.generation),
      retiredGenerations: generations.filter { $0.number < totals.oldestGeneration }.map { Int($0.number) },
      keyFile: URL(filePath: database.paths.keyFile),
      rotation: totals.isRotating
        ? .inProgress : isOld || encryptedBytes >= Self.rotationBytes ? .due : .idle,
      hasRollbackProtection: try database.hasAnchor(),
      isKeyFileOutdated: masterKeys.serial < totals.keySerial)
  }
}

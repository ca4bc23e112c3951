import FoundationEssentials

/// What one sync of one share did.
public struct SyncReport: Sendable {
  /// A record or a user that another device's erasure took from this store.
  public struct Erased: Sendable, Equatable {
    /// The record's key, or the user's id.
    public let key: String
    /// Whose record it was.
    public let owner: UUID?
    /// Whether it is a user, with all that they owned.
    public let isUser: Bool

    init(_ address: Address) { (key, owner, isUser) = (address.key, address.owner, address.kind == .owner) }
  }

  /// The share's name.
  public let share: String
  /// How many records and accounts changed here.
  public internal(set) var received: Int = 0
  /// How many change sets were taken.
  public internal(set) var receivedChangeSets: Int = 0
  /// How many records and accounts were sent, deleted ones included.
  public internal(set) var sent: Int = 0
  /// The number of the change set that was uploaded, if one was.
  public internal(set) var sentChangeSet: UInt64?
  /// Whether that was a full change set, which replaces the earlier ones.
  public internal(set) var sentSnapshot: Bool = false
  /// How many conflicts in the share wait to be resolved.
  public internal(set) var conflicts: Int = 0
  /// What was erased here.
  public internal(set) var erased: [Erased] = []
  /// Every change in the share that is held back, also from earlier syncs.
  public internal(set) var waiting: [WaitingChange] = []
  /// What is worth knowing and is no failure: no peer, a change set still on its way, a revocation.
  public internal(set) var notices: [StoreError] = []
  /// Change sets that are forged, altered, replayed or missing. The rest of the sync went on without them,
  /// and each has a flagged entry in the audit log.
  public internal(set) var refusals: [StoreError] = []
}

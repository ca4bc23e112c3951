/// What one sync of one share did.
public struct SyncReport: Sendable {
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
  /// What is worth knowing and is no failure: no peer, a change set still on its way, a revocation.
  public internal(set) var notices: [StoreError] = []
  /// Change sets that are forged, altered, replayed or missing. The rest of the sync went on without them,
  /// and each has a flagged entry in the audit log.
  public internal(set) var refusals: [StoreError] = []
}

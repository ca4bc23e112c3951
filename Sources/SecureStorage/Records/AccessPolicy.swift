/// Decides whether the holder of a scope may still use it, and what follows when it meets damage.
package protocol AccessPolicy: Sendable {
  /// Runs before each call, outside every lock, and throws to refuse it. A caller that only waits for changes
  /// is no activity, and must not keep a session alive.
  func admit(isActivity: Bool) throws

  /// Runs once a write has the lock, since the caller may have lost its right while it waited.
  func confirmWrite(in catalog: Catalog) throws

  /// The setting that lists which shared records the caller may use; nil if it can have no grants.
  var grants: Setting<[Grant]>? { get }

  /// Why the caller has lost its right, if that is known without blocking.
  var knownRefusal: StoreError? { get }

  /// Hears of a damaged record, outside every lock, and gives the error to throw.
  func report(_ damage: StoreError, at address: Address) -> StoreError
}

import Primitives

extension StoreError.Code {
  /// No Secret Service answers on the session bus.
  public static let keyringUnavailable: Self = Self("keyring_unavailable", .key)
  /// The keyring is locked.
  public static let keyringLocked: Self = Self("keyring_locked", .key)
  /// The keyring does not hold the slot's item.
  public static let keyringItemMissing: Self = Self("keyring_item_missing", .key)
  /// A warning: a slot is gone, but its item is still in the keyring.
  public static let keyringItemLeft: Self = Self("keyring_item_left", .key)
}

/// Keeps the wrapping key in the Secret Service, through `secret-tool`.
struct KeyringMethod: WrappingKeyMethod {
  let kind: Slot.Kind = .keyring

  var mismatch: StoreError {
    StoreError(
      .wrongKey, "The keyring's item for this store was altered, and no longer opens its key.",
      hint: "Restore the keyring from a backup, or open the store by another slot.")
  }

  func makeKey(for slot: Slot, access: SlotAccess) throws -> (key: Secret, parameters: Bytes) {
    let key = try Secret.random(count: MasterKey.length)
    let label = "--label=secstore key for store \(access.storeID.text)"
    let outcome = try tool(access).run(
      ["store", label] + attributes(slot, access) + origin(access), secret: key.hexEncoded())
    guard outcome.status == 0 else { throw Self.failure(of: outcome) }
    return (key, [])
  }

  func recoverKey(from parameters: Bytes, for slot: Slot, access: SlotAccess) throws -> Secret {
    let lookup = try tool(access).run(["lookup"] + attributes(slot, access), secret: nil)
    if lookup.status == 0 {
      guard let key = try lookup.output.hexDecoded() else { throw mismatch }
      return key
    }
    // A lookup fails silently both for a locked item and for none. A search lists a locked one.
    let search = try tool(access).run(["search"] + attributes(slot, access), secret: nil)
    if search.output.count > 0 { throw Self.locked }
    guard search.status == 0 else { throw Self.failure(of: search) }
    // KeePassXC hides even the list of its items while it is locked.
    let isLocked = try isDefaultKeyringLocked(access)
    if isLocked == true { throw Self.locked }
    throw StoreError(
      .keyringItemMissing,
      "The keyring shows no item for this store's key: it is missing\(isLocked == nil ? ", or the keyring is locked" : "").",
      hint: (isLocked == nil ? "Unlock the keyring if it is locked. " : "")
        + "Use the account and machine that made the slot, restore the keyring, or open another slot.")
  }

  /// Nil if that cannot be found out, as without `dbus-send`.
  private func isDefaultKeyringLocked(_ access: SlotAccess) throws -> Bool? {
    let bus = Subprocess(
      "dbus-send", providedBy: "dbus-bin", timeLimit: .seconds(10), environment: access.environment)
    let reply = try? bus.run([
      "--session", "--print-reply=literal", "--dest=org.freedesktop.secrets",
      "/org/freedesktop/secrets/aliases/default",
      "org.freedesktop.DBus.Properties.Get", "string:org.freedesktop.Secret.Collection", "string:Locked",
    ])
    try Cancellation.check()
    guard let reply, reply.status == 0 else { return nil }
    return String(decoding: reply.output, as: UTF8.self).contains("boolean true")
  }

  /// Removes the item only for the key file that made it. A copy of that file shares the item, and
  /// destroying the copy must not lock the original out.
  func discard(_ slot: Slot, access: SlotAccess) {
    if (try? tool(access).run(["clear"] + attributes(slot, access) + origin(access)))?.status == 0 { return }
    access.context.warn(
      StoreError(
        .keyringItemLeft,
        "The keyring may still hold the item of slot \(slot.id), which opens copies of the key file.",
        hint: "If none needs it, run: secret-tool clear \(attributes(slot, access).joined(separator: " "))"))
  }

  private func attributes(_ slot: Slot, _ access: SlotAccess) -> [String] {
    ["application", "secstore", "store", access.storeID.text, "slot", slot.id]
  }

  private func origin(_ access: SlotAccess) -> [String] {
    ["origin", SHA256.hash(Bytes(access.context.destination.utf8)).hex]
  }

  /// The time limit leaves room for a person to answer the desktop's unlock dialog.
  private func tool(_ access: SlotAccess) -> Subprocess {
    Subprocess(
      "secret-tool", providedBy: "libsecret-tools", timeLimit: .seconds(60), environment: access.environment)
  }

  private static let locked: StoreError = StoreError(
    .keyringLocked, "The keyring is locked.",
    hint: "Unlock it, as logging in to the desktop does, and try again.")

  private static func failure(of outcome: Subprocess.Outcome<Secret>) -> StoreError {
    if outcome.errors.contains("locked collection") || outcome.errors.contains("locked object") {
      return locked
    }
    return StoreError(
      .keyringUnavailable, "No keyring service is available (\(outcome.complaint)).",
      hint:
        "Run this in a desktop session with a Secret Service, such as gnome-keyring, and a default keyring.")
  }
}

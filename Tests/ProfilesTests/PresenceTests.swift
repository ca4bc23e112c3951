import Foundation
import Profiles
import TestSupport
import Testing

@Suite struct PresenceTests {
  let home: Household

  init() throws { home = try Household() }

  @Test func biometricEnrollmentSuccess() throws {
    try home.accounts.enableBiometric(for: home.ada)
    let user = try home.accounts.user(home.ada)
    #expect(user.biometricEnabled && user.authMethod == .biometric)
    #expect(try home.entries(.biometricEnrolled).map { $0.details["biometricType"] } == ["ScriptedPresence"])
  }

  @Test func biometricNotAvailableOnDevice() throws {
    let error = failure { try home.another { $0.presence = nil }.enableBiometric(for: home.ada) }
    #expect(error?.message == "Biometric authentication not available on this device")
    #expect(try home.reasons(.biometricUnavailable) == ["no_reader"])
    #expect(try !home.login().user().biometricEnabled)
  }

  @Test func userDeclinesBiometricEnrollment() throws {
    try home.accounts.declineBiometric(for: home.ada)
    try home.accounts.enableBiometric(for: home.ada)
    try home.accounts.declineBiometric(for: home.ada)
    #expect(try home.entries(.biometricDeclined).map { $0.details["wasEnabled"] } == ["false", "true"])
    #expect(try home.login().user().authMethod == .password && home.reader.questions == 1)
  }

  @Test func successfulLoginWithBiometricEnabled() throws {
    try home.accounts.enableBiometric(for: home.ada)
    #expect(failure { try home.login(password: "wrong") }?.code == .invalidCredentials)
    #expect(
      failure { try home.accounts.login(email: Household.email, with: .biometric) }?.code == .invalidArgument)
    #expect(home.reader.questions == 1)
    #expect(try home.login().notice == nil && home.reader.questions == 2)
    #expect(try home.entries(.loginSuccess).map { $0.details["presence"] } == ["passed"])
  }

  @Test(arguments: [false, true])
  func biometricAuthenticationFailure(isError: Bool) throws {
    try home.accounts.enableBiometric(for: home.ada)
    home.reader.answer { if isError { throw CancellationError() } else { false } }
    #expect(failure { try home.login() }?.message == "Biometric authentication failed")
    #expect(try home.entities(Keyspaces.session).isEmpty && home.entries(.biometricAuthFailure).count == 1)
    try home.accounts.login(email: Household.email, with: .passwordOnly(home.password)).touch()
    #expect(try home.entries(.loginSuccess).map { $0.details["presence"] } == ["skipped"])
  }

  @Test func biometricFrameworkUnavailable() throws {
    try home.accounts.enableBiometric(for: home.ada)
    home.reader.enrol(nil)
    #expect(try home.login().notice?.text == "Biometric authentication temporarily unavailable")
    #expect(try home.entries(.biometricUnavailable).count == 1)
  }
}

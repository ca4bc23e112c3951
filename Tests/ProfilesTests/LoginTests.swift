import DiskSimulator
import Foundation
import Profiles
import TestSupport
import Testing

@Suite struct LoginTests {
  let home: Household

  init() throws { home = try Household() }

  @Test func successfulLoginWithoutBiometric() throws {
    let revision = try home.entities(Keyspaces.user).first?.entry.revision
    let session = try home.login("ADA@example.org")
    #expect(try session.user().lastLoginAt?.milliseconds == home.clock.now.milliseconds)
    #expect(
      try home.entries(.loginSuccess).map { [$0.userID?.text, $0.details["method"]] } == [
        [home.ada.text, "password"]
      ])
    #expect(
      try home.entities(Keyspaces.user).first?.entry.revision == revision,
      "Or logins on two devices would conflict")
    #expect(home.reader.questions == 0)
  }

  @Test func invalidCredentialsAndNonExistentAccountGetOneAnswer() throws {
    let wrong = failure { try home.login(password: "wrong") }
    #expect(wrong?.message == "Invalid email or password" && wrong?.code.category == .authentication)
    #expect(failure { try home.login("nobody@example.org") } == wrong)
    #expect(failure { try home.login("no address") } == wrong)
    #expect(
      try home.reasons(.loginFailure) == ["invalid_password", "account_not_found", "account_not_found"])
    #expect(try home.entries(.loginFailure).map(\.userID) == [home.ada, nil, nil])
  }

  @Test func anUnknownEmailGetsTheSameDelays() throws {
    for pause in [0, 0, 0, 0, 0, 0, 29, 1, 59, 1, 0] {
      home.clock.advance(by: .seconds(pause))
      #expect(
        failure { try home.login(password: "wrong") } == failure { try home.login("nobody@example.org") })
    }
    #expect(try home.accounts.loginDelay(email: "nobody@example.org") == .seconds(120))
  }

  @Test func duringTheDelayEvenTheRightPasswordIsRefused() throws {
    for _ in 0..<5 { #expect(failure { try home.login(password: "wrong") }?.code == .invalidCredentials) }
    home.clock.advance(by: .seconds(29))
    #expect(
      failure { try home.another().login(email: "ADA@example.org", with: .password(home.password)) }?.code
        == .tooManyAttempts)
    home.clock.advance(by: .seconds(1))
    try home.login()
    for _ in 0..<5 { #expect(failure { try home.login(password: "wrong") }?.code == .invalidCredentials) }
  }

  @Test func parallelAttemptsGetNoExtraGuesses() throws {
    let handles = [home.accounts, try home.another()]
    let wrong = try Secret("wrong")
    let codes = race(12) { index in
      failure { try handles[index % 2].login(email: Household.email, with: .password(wrong)) }?.code
    }
    #expect(codes.filter { $0 == .invalidCredentials }.count == 5)
    #expect(codes.filter { $0 == .tooManyAttempts }.count == 7)
  }

  @Test func anAttemptThatCannotBeCountedIsNotChecked() throws {
    let disk = SimulatedDisk()
    let home = try Household { $0.fileSystem = disk.startProcess() }
    disk.limitSpace(toBlocks: 0)
    #expect(failure { try home.login() }?.code == .diskFull)
    #expect(failure { try home.login(password: "wrong") }?.code == .diskFull)
  }

  @Test(arguments: [73, 1000])
  func everyByteOfALongPasswordCounts(length: Int) throws {
    let start = "Aa1!" + String(repeating: "x", count: length - 5)
    try home.accounts.register(email: "long@example.org", password: Secret(start + "y"), fullName: "Long")
    #expect(
      failure { try home.login("long@example.org", password: start + "z") }?.code == .invalidCredentials)
    #expect(try home.login("long@example.org", password: start + "y").user().fullName == "Long")
  }

  @Test func composedAndDecomposedSpellingsBothLogIn() throws {
    let id = try home.accounts.register(
      email: "e@example.org", password: Secret("Caf\u{E9} au lait 1!"), fullName: "E"
    ).id
    for spelling in ["Caf\u{E9} au lait 1!", "Cafe\u{301} au lait 1!"] {
      #expect(try home.login("e@example.org", password: spelling).userID == id)
    }
  }

  @Test func validPasscodeCreationAndPasscodeLoginSuccess() throws {
    let passcode = try Secret("135790")
    #expect(
      failure { try home.accounts.setPasscode(Secret("123456"), for: home.ada, password: home.password) }?
        .code == .validationFailed)
    #expect(
      failure { try home.accounts.setPasscode(passcode, for: home.ada, password: Secret("no")) }?.code
        == .invalidCredentials)
    try home.accounts.setPasscode(passcode, for: home.ada, password: home.password)
    #expect(
      try home.accounts.login(email: Household.email, with: .passcode(passcode)).user().authMethod
        == .passcode)
    #expect(try home.entries(.passcodeChanged).count == 1)
    #expect(try home.entries(.loginSuccess).last?.details["method"] == "passcode")
    try home.accounts.setPasscode(nil, for: home.ada, password: home.password)
    #expect(
      failure { try home.accounts.login(email: Household.email, with: .passcode(passcode)) }?.code
        == .incorrectPasscode)
    #expect(try home.accounts.user(home.ada).authMethod == .password)
  }

  @Test func incorrectPasscodeLogin() throws {
    try home.accounts.setPasscode(Secret("135790"), for: home.ada, password: home.password)
    for email in Array(repeating: Household.email, count: 5) + ["nobody@example.org"] {
      #expect(
        failure { try home.accounts.login(email: email, with: .passcode(Secret("135791"))) }?.message
          == "Incorrect passcode")
    }
    #expect(try home.reasons(.loginFailure).first == "invalid_passcode")
    #expect(failure { try home.login() }?.code == .tooManyAttempts, "Both secrets share one count")
  }

  @Test func changingThePasswordEndsTheOtherSessions() throws {
    let (kept, other) = (try home.login(), try home.login())
    let new = try Secret("Difference-Engine-2")
    #expect(
      failure { try home.accounts.changePassword(of: home.ada, from: new, to: new) }?.code
        == .invalidCredentials)
    try home.accounts.changePassword(of: home.ada, from: home.password, to: new, keeping: kept)
    try kept.touch()
    #expect(failure { try other.touch() }?.code == .loginRequired)
    #expect(failure { try home.login() }?.code == .invalidCredentials)
    try home.login(password: "Difference-Engine-2")
    #expect(try home.entries(.passwordChanged).count == 1)
  }

  @Test func aLoginOvertakenByAPasswordChangeFails() throws {
    try home.accounts.enableBiometric(for: home.ada)
    // The change can commit only because the login holds no lock while it waits.
    home.reader.answer { [accounts = home.accounts, ada = home.ada, password = home.password] in
      try accounts.changePassword(of: ada, from: password, to: Secret("Difference-Engine-2"))
      return true
    }
    #expect(failure { try home.login() }?.code == .invalidCredentials)
    #expect(try home.entities(Keyspaces.session).isEmpty)
  }

  @Test func aResetCodeWorksOnceAndEndsEverySession() throws {
    let session = try home.login()
    try home.accounts.setPasscode(Secret("135790"), for: home.ada, password: home.password)
    let replaced = try home.accounts.issueResetCode(for: home.ada)
    let code = try home.accounts.issueResetCode(for: home.ada)
    func reset(_ code: Secret, email: String = Household.email) -> StoreError.Code? {
      failure {
        try home.accounts.resetPassword(email: email, code: code, to: Secret("Difference-Engine-2"))
      }?.code
    }
    #expect(
      reset(replaced) == .invalidResetCode && reset(code, email: "nobody@example.org") == .invalidResetCode)
    #expect(
      reset(try Secret(code.withUnsafeBytes { String(decoding: $0, as: UTF8.self) }.uppercased() + " "))
        == nil)
    #expect(reset(code) == .invalidResetCode)
    #expect(failure { try session.touch() }?.code == .loginRequired)
    #expect(try !home.login(password: "Difference-Engine-2").user().hasPasscode)
  }

  @Test(arguments: [900, 901])
  func aResetCodeLastsFifteenMinutesWhateverTheCalendarSays(seconds: Int) throws {
    let code = try home.accounts.issueResetCode(for: home.ada)
    home.clock.advance(by: .seconds(seconds))
    home.clock.now -= 3600
    let error = failure {
      try home.accounts.resetPassword(email: Household.email, code: code, to: home.password)
    }
    #expect(error?.code == (seconds > 900 ? .invalidResetCode : nil))
  }
}

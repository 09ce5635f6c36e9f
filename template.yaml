AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: eksdrift keeps the access entries of Amazon EKS clusters equal to a declared state.

Parameters:
  MaxMode:
    Type: String
    Default: alert
    AllowedValues: [alert, repair, enforce]
    Description: >-
      The most that eksdrift may do on any cluster. At alert no role can write to EKS; at repair one can give
      declared access back; at enforce it can also take access away.
  AlertEmail:
    Type: String
    Default: ""
    Description: Optional. An address to subscribe to alerts. It must confirm the subscription.
  ChatAlerts:
    Type: String
    Default: "off"
    AllowedValues: ["on", "off"]
    Description: Whether to add a topic in the format of Amazon Q Developer, for Slack and Microsoft Teams.
  DigestHour:
    Type: String
    Default: "7"
    AllowedPattern: ^(off|1?\d|2[0-3])$
    Description: The hour, from 0 to 23 in UTC, of the daily digest of what is still open; or off.
  AuditIntervalMinutes:
    Type: Number
    Default: 60
    MinValue: 5
    MaxValue: 1440
    Description: How often each cluster is read whole, which catches changes whose event was lost.
  AuditConcurrency:
    Type: Number
    Default: 4
    MinValue: 2
    MaxValue: 100
    Description: How many audits and sweeps may run at once. Four is enough for about 400 clusters of 100 entries.
  MaxRemovalsPerHour:
    Type: Number
    Default: 10
    MinValue: 1
    Description: Past this many removals in an hour, over all clusters, eksdrift alerts instead.
  AllowedPolicyArns:
    Type: CommaDelimitedList
    Default: ""
    Description: Optional. The only access policies that IAM lets eksdrift associate, as comma-separated ARNs.
  MemberAccounts:
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: ^(\d{12})?$
    Description: Optional. Other accounts to watch, as comma-separated ids. Each needs infra/member.yaml.
  OrganizationId:
    Type: String
    Default: ""
    AllowedPattern: ^(o-[a-z0-9]{10,32})?$
    Description: >-
      Optional. Watch every active account of this organisation. The stack's account must be its management account or
      a delegated administrator.
  Regions:
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: ^([a-z]{2,4}(-[a-z]+)+-\d+)?$
    Description: Optional. The regions to watch in each account, with commas between them. By default, the stack's.
  ReadRoleName:
    Type: String
    Default: eksdrift-read
    AllowedPattern: ^[\w+=,.@-]{1,64}$
    Description: The role in which members are read. It must be the same in the hub and in every member.
  WriteRoleName:
    Type: String
    Default: eksdrift-write
    AllowedPattern: ^[\w+=,.@-]{1,64}$
    Description: The role in which members are written to. It must be the same in the hub and in every member.
  ReadKubernetes:
    Type: String
    Default: "off"
    AllowedValues: ["on", "off"]
    Description: >-
      Whether audits also read each cluster's aws-auth and RBAC, and alert when those give someone powerful access. Each
      cluster needs infra/kubernetes/reader.yaml, and an access entry for the reader.
  SubnetIds:
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: ^(subnet-[0-9a-f]+)?$
    Description: >-
      Optional. Subnets for the audit function, from which it reaches private endpoints. They also need a route to AWS's
      APIs, such as a NAT gateway.
  SecurityGroupIds:
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: ^(sg-[0-9a-f]+)?$
    Description: With SubnetIds, the audit function's security groups. Each cluster must admit them on port 443.
  PermissionsBoundaryArn:
    Type: String
    Default: ""
    AllowedPattern: ^(arn:[a-z-]+:iam::(\d{12}|aws):policy/.+)?$
    Description: Optional. The managed policy that every role of the stack gets as its permissions boundary.
  KmsKeyArn:
    Type: String
    Default: ""
    AllowedPattern: ^(arn:[a-z-]+:kms:[a-z0-9-]+:\d{12}:key/[a-z0-9-]+)?$
    ConstraintDescription: must be the ARN of a key, and not of an alias
    Description: Optional. The customer key for the table, queues, topics and logs. Its policy needs the statements of infra/key-policy.json.
  LogRetentionDays:
    Type: Number
    Default: 90
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]
    Description: How long the functions' logs are kept.
  TableDeletionProtection:
    Type: String
    Default: "off"
    AllowedValues: ["on", "off"]
    Description: >-
      Whether DynamoDB refuses to delete the table. Turn it on once the stack exists, since it also keeps CloudFormation from
      rolling back a first deployment that fails.

Rules:
  SubnetsNeedSecurityGroups:
    RuleCondition: !Not [{"Fn::Contains": [!Ref SubnetIds, ""]}]
    Assertions:
      - Assert: !Not [{"Fn::Contains": [!Ref SecurityGroupIds, ""]}]
        AssertDescription: SubnetIds needs SecurityGroupIds too.

Conditions:
  MayGrant: !Not [!Equals [!Ref MaxMode, alert]]
  MayRemove: !Equals [!Ref MaxMode, enforce]
  HasAlertEmail: !Not [!Equals [!Ref AlertEmail, ""]]
  HasChat: !Equals [!Ref ChatAlerts, "on"]
  LimitsPolicies: !Not [!Equals [!Join ["", !Ref AllowedPolicyArns], ""]]
  HasAccounts: !Not [!Equals [!Join ["", !Ref MemberAccounts], ""]]
  HasOrganization: !Not [!Equals [!Ref OrganizationId, ""]]
  HasRegions: !Not [!Equals [!Join ["", !Ref Regions], ""]]
  HasSubnets: !Not [!Equals [!Join ["", !Ref SubnetIds], ""]]
  HasBoundary: !Not [!Equals [!Ref PermissionsBoundaryArn, ""]]
  HasKey: !Not [!Equals [!Ref KmsKeyArn, ""]]
  ProtectsTable: !Equals [!Ref TableDeletionProtection, "on"]
  IsHub: !Or [!Condition HasAccounts, !Condition HasOrganization, !Condition HasRegions]

Globals:
  Function:
    Runtime: provided.al2023
    Architectures: [arm64]
    Handler: bootstrap
    MemorySize: 128
    Environment:
      Variables:
        EKSDRIFT_STACK: !Ref AWS::StackName
        EKSDRIFT_ACCOUNT: !Ref AWS::AccountId
        # The ids have no commas between them, so that 250 fit into the 4 KB that Lambda allows for all variables.
        EKSDRIFT_MEMBER_ACCOUNTS: !Join ["", !Ref MemberAccounts]
        EKSDRIFT_ORGANIZATION: !Ref OrganizationId
        EKSDRIFT_REGIONS: !Join [",", !Ref Regions]
        EKSDRIFT_READ_ROLE: !Ref ReadRoleName
        EKSDRIFT_WRITE_ROLE: !Ref WriteRoleName

Resources:
  # State and alerts

  # Retained, because the journal in it is the only way to undo a write. A first deployment that fails has no journal to keep.
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: gpk, AttributeType: S}
        - {AttributeName: gsk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      GlobalSecondaryIndexes:
        - IndexName: index
          KeySchema:
            - {AttributeName: gpk, KeyType: HASH}
            - {AttributeName: gsk, KeyType: RANGE}
          Projection: {ProjectionType: ALL}
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      DeletionProtectionEnabled: !If [ProtectsTable, true, false]
      SSESpecification: !If [HasKey, {SSEEnabled: true, SSEType: KMS, KMSMasterKeyId: !Ref KmsKeyArn}, !Ref AWS::NoValue]

  AlertTopic:
    Type: AWS::SNS::Topic
    Properties:
      DisplayName: eksdrift
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  # SNS sends no attributes with a message that has a body for each protocol, as AlertTopic's have.
  PagerTopic:
    Type: AWS::SNS::Topic
    Properties:
      DisplayName: eksdrift
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  ChatTopic:
    Type: AWS::SNS::Topic
    Condition: HasChat
    Properties:
      DisplayName: eksdrift
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  AlertSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlertEmail
    Properties:
      TopicArn: !Ref AlertTopic
      Protocol: email
      Endpoint: !Ref AlertEmail

  # The services use the key on their caller's behalf. No role can use it directly.
  KeyUse:
    Type: AWS::IAM::Policy
    Condition: HasKey
    Properties:
      PolicyName: use-the-key
      Roles: [!Ref IntakeRole, !Ref ScheduleRole, !Ref ScheduleFunctionEveryMinuteRole, !Ref AuditRole, !Ref ReconcileRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: UseTheKey
            Effect: Allow
            Action: ["kms:Decrypt", "kms:GenerateDataKey"]
            Resource: !Ref KmsKeyArn
            Condition:
              StringEquals:
                kms:ViaService:
                  - !Sub dynamodb.${AWS::Region}.amazonaws.com
                  - !Sub logs.${AWS::Region}.amazonaws.com
                  - !Sub sns.${AWS::Region}.amazonaws.com
                  - !Sub sqs.${AWS::Region}.amazonaws.com

  # `eksdrift doctor --drill` makes and deletes an access entry for this role. Nobody can assume it, so nobody gains access.
  DrillRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: {AWS: "*"}
            Action: sts:AssumeRole

  # intake: turns a CloudTrail record into a repair request

  # A rule cannot choose a FIFO group per cluster, so it calls intake and not the repair queue.
  ChangeRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Changes to who may access an EKS cluster. Needs a CloudTrail trail that is logging.
      State: ENABLED
      EventPattern:
        source: [aws.eks]
        detail-type: [AWS API Call via CloudTrail]
        detail:
          eventSource: [eks.amazonaws.com]
          eventName:
            - CreateAccessEntry
            - DeleteAccessEntry
            - UpdateAccessEntry
            - AssociateAccessPolicy
            - DisassociateAccessPolicy
            - UpdateClusterConfig
            - AssociateIdentityProviderConfig
            - DisassociateIdentityProviderConfig
            - CreateCluster
            - DeleteCluster
      Targets:
        - Id: intake
          Arn: !GetAtt IntakeFunction.Arn
          DeadLetterConfig:
            Arn: !GetAtt IntakeDeadLetterQueue.Arn

  ChangeRulePermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref IntakeFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt ChangeRule.Arn

  # Members and other regions forward their events to a bus of the stack's own.
  MemberBus:
    Type: AWS::Events::EventBus
    Condition: IsHub
    Properties:
      Name: !Sub ${AWS::StackName}-members

  # CloudFormation refuses a StatementId that another stack of the region has, even on another bus.
  MemberBusAccountsPolicy:
    Type: AWS::Events::EventBusPolicy
    Condition: HasAccounts
    Properties:
      EventBusName: !GetAtt MemberBus.Name
      StatementId: !Sub ${AWS::StackName}-accounts
      Statement:
        Effect: Allow
        Principal: {AWS: !Ref MemberAccounts}
        Action: events:PutEvents
        Resource: !GetAtt MemberBus.Arn
        Condition:
          ForAllValues:StringEquals:
            events:source: aws.eks

  MemberBusOrganizationPolicy:
    Type: AWS::Events::EventBusPolicy
    Condition: HasOrganization
    Properties:
      EventBusName: !GetAtt MemberBus.Name
      StatementId: !Sub ${AWS::StackName}-org
      Statement:
        Effect: Allow
        Principal: {AWS: "*"}
        Action: events:PutEvents
        Resource: !GetAtt MemberBus.Arn
        Condition:
          StringEquals:
            aws:PrincipalOrgID: !Ref OrganizationId
          ForAllValues:StringEquals:
            events:source: aws.eks

  MemberRule:
    Type: AWS::Events::Rule
    Condition: IsHub
    Properties:
      Description: Changes to who may access an EKS cluster, from other accounts and regions.
      EventBusName: !GetAtt MemberBus.Name
      State: ENABLED
      EventPattern:
        source: [aws.eks]
        detail-type: [AWS API Call via CloudTrail]
        detail:
          eventSource: [eks.amazonaws.com]
          eventName:
            - CreateAccessEntry
            - DeleteAccessEntry
            - UpdateAccessEntry
            - AssociateAccessPolicy
            - DisassociateAccessPolicy
            - UpdateClusterConfig
            - AssociateIdentityProviderConfig
            - DisassociateIdentityProviderConfig
            - CreateCluster
            - DeleteCluster
      Targets:
        - Id: intake
          Arn: !GetAtt IntakeFunction.Arn
          DeadLetterConfig:
            Arn: !GetAtt IntakeDeadLetterQueue.Arn

  MemberRulePermission:
    Type: AWS::Lambda::Permission
    Condition: IsHub
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref IntakeFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt MemberRule.Arn

  IntakeFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
    Properties:
      Description: Turns a CloudTrail record into a repair request.
      CodeUri: .
      Timeout: 30
      Role: !GetAtt IntakeRole.Arn
      LoggingConfig:
        LogGroup: !Ref IntakeLogs
      DeadLetterQueue:
        Type: SQS
        TargetArn: !GetAtt IntakeDeadLetterQueue.Arn
      Environment:
        Variables:
          EKSDRIFT_TABLE: !Ref Table
          EKSDRIFT_REPAIR_QUEUE: !Ref RepairQueue
          EKSDRIFT_OWN_ROLE: !GetAtt ReconcileRole.Arn
          EKSDRIFT_DRILL_ROLE: !Ref DrillRole
          EKSDRIFT_MAX_MODE: !Ref MaxMode

  IntakeRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: intake
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: WriteLogs
                Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt IntakeLogs.Arn
              - Sid: QueueRepairs
                Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt RepairQueue.Arn
              - Sid: KeepUnqueuedEventsAndTraces
                Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringEquals:
                    dynamodb:LeadingKeys: [inbox, drill]
              - Sid: KeepDeadLetters
                Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt IntakeDeadLetterQueue.Arn

  IntakeLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  # Keeps events that the rule could not deliver, and those that intake could not read.
  IntakeDeadLetterQueue:
    Type: AWS::SQS::Queue
    Properties:
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      MessageRetentionPeriod: 1209600

  IntakeDeadLetterQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref IntakeDeadLetterQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt IntakeDeadLetterQueue.Arn
            Condition:
              ArnEquals:
                aws:SourceArn:
                  - !GetAtt ChangeRule.Arn
                  - !If [IsHub, !GetAtt MemberRule.Arn, !Ref AWS::NoValue]

  # schedule: the only timer

  ScheduleFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
    Properties:
      Description: Queues the audits and rechecks that are due, and sends unsent alerts.
      CodeUri: .
      Timeout: 55
      Role: !GetAtt ScheduleRole.Arn
      LoggingConfig:
        LogGroup: !Ref ScheduleLogs
      # The next minute's run is the retry.
      EventInvokeConfig:
        MaximumRetryAttempts: 0
        MaximumEventAgeInSeconds: 60
      Environment:
        Variables:
          EKSDRIFT_TABLE: !Ref Table
          EKSDRIFT_REPAIR_QUEUE: !Ref RepairQueue
          EKSDRIFT_REPAIR_DEAD_LETTERS: !Ref RepairDeadLetterQueue
          EKSDRIFT_AUDIT_QUEUE: !Ref AuditQueue
          EKSDRIFT_TOPIC: !Ref AlertTopic
          EKSDRIFT_PAGER_TOPIC: !Ref PagerTopic
          EKSDRIFT_CHAT_TOPIC: !If [HasChat, !Ref ChatTopic, ""]
          EKSDRIFT_BUS: default
          EKSDRIFT_MAX_MODE: !Ref MaxMode
          EKSDRIFT_AUDIT_INTERVAL_MINUTES: !Ref AuditIntervalMinutes
          EKSDRIFT_MAX_REMOVALS: !Ref MaxRemovalsPerHour
      Events:
        EveryMinute:
          Type: ScheduleV2
          Properties:
            # SAM would name the schedule after its logical id, which a second stack in the region has too.
            OmitName: true
            RoleArn: !GetAtt ScheduleFunctionEveryMinuteRole.Arn
            ScheduleExpression: rate(1 minute)
            FlexibleTimeWindow: {Mode: "OFF"}
            RetryPolicy: {MaximumEventAgeInSeconds: 60, MaximumRetryAttempts: 2}
            DeadLetterConfig:
              Arn: !GetAtt ScheduleDeadLetterQueue.Arn

  # EventBridge Scheduler's role. It has the logical id that SAM gives such a role, so that an update keeps the first release's.
  ScheduleFunctionEveryMinuteRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: scheduler.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: scheduler
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: StartSchedule
                Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !GetAtt ScheduleFunction.Arn
              - Sid: KeepDeadLetters
                Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt ScheduleDeadLetterQueue.Arn

  ScheduleRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: schedule
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: WriteLogs
                Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt ScheduleLogs.Arn
              - Sid: KeepState
                Effect: Allow
                Action:
                  - dynamodb:DeleteItem
                  - dynamodb:GetItem
                  - dynamodb:PutItem
                  - dynamodb:UpdateItem
                Resource: !GetAtt Table.Arn
              - Sid: FindWhatIsDue
                Effect: Allow
                Action: dynamodb:Query
                Resource: [!GetAtt Table.Arn, !Sub "${Table.Arn}/index/index"]
              - Sid: QueueWork
                Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt RepairQueue.Arn, !GetAtt AuditQueue.Arn]
              - Sid: TakeBackDeadLetters
                Effect: Allow
                Action: ["sqs:DeleteMessage", "sqs:ReceiveMessage"]
                Resource: !GetAtt RepairDeadLetterQueue.Arn
              - Sid: SendAlerts
                Effect: Allow
                Action: sns:Publish
                Resource: [!Ref AlertTopic, !Ref PagerTopic, !If [HasChat, !Ref ChatTopic, !Ref AWS::NoValue]]
              - Sid: SendOutcomes
                Effect: Allow
                Action: events:PutEvents
                Resource: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/default
                Condition:
                  ForAllValues:StringEquals:
                    events:source: eksdrift

  ScheduleLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  ScheduleDeadLetterQueue:
    Type: AWS::SQS::Queue
    Properties:
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      MessageRetentionPeriod: 1209600

  # audit: reads whole clusters, with a role that cannot write to EKS

  AuditQueue:
    Type: AWS::SQS::Queue
    Properties:
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      VisibilityTimeout: 960
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt AuditDeadLetterQueue.Arn
        maxReceiveCount: 3

  AuditFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
    Properties:
      Description: Finds clusters, reads them whole and queues what looks wrong.
      CodeUri: .
      Timeout: 900
      Role: !GetAtt AuditRole.Arn
      LoggingConfig:
        LogGroup: !Ref AuditLogs
      Environment:
        Variables:
          EKSDRIFT_TABLE: !Ref Table
          EKSDRIFT_REPAIR_QUEUE: !Ref RepairQueue
          EKSDRIFT_MAX_MODE: !Ref MaxMode
          EKSDRIFT_DIGEST_HOUR: !Ref DigestHour
          EKSDRIFT_READ_KUBERNETES: !Ref ReadKubernetes
      VpcConfig: !If
        - HasSubnets
        - SubnetIds: !Ref SubnetIds
          SecurityGroupIds: !Ref SecurityGroupIds
        - !Ref AWS::NoValue
      Events:
        Audits:
          Type: SQS
          Properties:
            Queue: !GetAtt AuditQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            # Audits share the account's EKS request rate with everything else in it.
            ScalingConfig: {MaximumConcurrency: !Ref AuditConcurrency}

  AuditRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: audit
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: WriteLogs
                Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt AuditLogs.Arn
              - Sid: ReceiveAudits
                Effect: Allow
                Action:
                  - sqs:DeleteMessage
                  - sqs:GetQueueAttributes
                  - sqs:ReceiveMessage
                Resource: !GetAtt AuditQueue.Arn
              - Sid: QueueRepairs
                Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt RepairQueue.Arn
              - Sid: KeepState
                Effect: Allow
                Action:
                  - dynamodb:ConditionCheckItem
                  - dynamodb:DeleteItem
                  - dynamodb:GetItem
                  - dynamodb:PutItem
                  - dynamodb:Query
                Resource: !GetAtt Table.Arn
              - Sid: ListKnownClusters
                Effect: Allow
                Action: dynamodb:Query
                Resource: !Sub ${Table.Arn}/index/index
              - Sid: ReadClusters
                Effect: Allow
                Action:
                  - eks:DescribeCluster
                  - eks:ListAccessEntries
                  - eks:ListCapabilities
                  - eks:ListFargateProfiles
                  - eks:ListIdentityProviderConfigs
                  - eks:ListNodegroups
                Resource: !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:cluster/*
              - Sid: ReadEntries
                Effect: Allow
                Action:
                  - eks:DescribeAccessEntry
                  - eks:ListAssociatedAccessPolicies
                Resource: !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:access-entry/*
              - Sid: ReadIdentityProviders
                Effect: Allow
                Action: eks:DescribeIdentityProviderConfig
                Resource: !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:identityproviderconfig/*
              - Sid: ReadNodeGroups
                Effect: Allow
                Action: eks:DescribeNodegroup
                Resource: !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:nodegroup/*
              - Sid: ReadFargateProfiles
                Effect: Allow
                Action: eks:DescribeFargateProfile
                Resource: !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:fargateprofile/*
              - Sid: ReadCapabilities
                Effect: Allow
                Action: eks:DescribeCapability
                Resource: !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:capability/*
              - Sid: ReadRoles
                Effect: Allow
                Action: iam:GetRole
                Resource: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/*
              - Sid: ReadUsers
                Effect: Allow
                Action: iam:GetUser
                Resource: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:user/*
              # Neither action can be confined to a resource.
              - Sid: ListNames
                Effect: Allow
                Action: ["eks:ListClusters", "iam:ListRoles"]
                Resource: "*"
              - !If
                - HasAccounts
                - Sid: ReadInListedAccounts
                  Effect: Allow
                  Action: sts:AssumeRole
                  Resource: !Sub arn:${AWS::Partition}:iam::*:role/${ReadRoleName}
                  Condition:
                    StringEquals:
                      aws:ResourceAccount: !Ref MemberAccounts
                - !Ref AWS::NoValue
              - !If
                - HasOrganization
                - Sid: ReadInTheOrganization
                  Effect: Allow
                  Action: sts:AssumeRole
                  Resource: !Sub arn:${AWS::Partition}:iam::*:role/${ReadRoleName}
                  Condition:
                    StringEquals:
                      aws:ResourceOrgID: !Ref OrganizationId
                - !Ref AWS::NoValue
              # Lambda needs these, on every resource, to put a function into subnets.
              - !If
                - HasSubnets
                - Sid: JoinSubnets
                  Effect: Allow
                  Action:
                    - ec2:AssignPrivateIpAddresses
                    - ec2:CreateNetworkInterface
                    - ec2:DeleteNetworkInterface
                    - ec2:DescribeNetworkInterfaces
                    - ec2:DescribeSubnets
                    - ec2:UnassignPrivateIpAddresses
                  Resource: "*"
                - !Ref AWS::NoValue
              # The function's own code needs none of them. Only its calls carry this key.
              - !If
                - HasSubnets
                - Sid: LeaveNetworksToLambda
                  Effect: Deny
                  Action: ec2:*
                  Resource: "*"
                  Condition:
                    ArnLike:
                      lambda:SourceFunctionArn: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:*
                - !Ref AWS::NoValue
              - !If
                - HasOrganization
                - Sid: ListAccounts
                  Effect: Allow
                  Action: organizations:ListAccounts
                  Resource: "*"
                - !Ref AWS::NoValue
              - !If
                - HasRegions
                - Sid: CheckForwarding
                  Effect: Allow
                  Action: events:DescribeRule
                  Resource: !Sub arn:${AWS::Partition}:events:*:${AWS::AccountId}:rule/eksdrift-forward
                - !Ref AWS::NoValue

  AuditLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  AuditDeadLetterQueue:
    Type: AWS::SQS::Queue
    Properties:
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      MessageRetentionPeriod: 1209600

  # reconcile: the only function that may write to EKS

  RepairQueue:
    Type: AWS::SQS::Queue
    Properties:
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      QueueName: !Sub ${AWS::StackName}-repair.fifo
      FifoQueue: true
      ContentBasedDeduplication: false
      # Little more than the function's timeout, because a crashed run blocks its cluster for this long.
      VisibilityTimeout: 330
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt RepairDeadLetterQueue.Arn
        maxReceiveCount: 5

  ReconcileFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
    Properties:
      Description: Compares access entries with their declaration, repairs what it may, and alerts.
      CodeUri: .
      Timeout: 300
      # Lambda gives CPU in proportion to memory, and this is the function that people wait for.
      MemorySize: 1024
      Role: !GetAtt ReconcileRole.Arn
      LoggingConfig:
        LogGroup: !Ref ReconcileLogs
      Environment:
        Variables:
          EKSDRIFT_TABLE: !Ref Table
          EKSDRIFT_TOPIC: !Ref AlertTopic
          EKSDRIFT_PAGER_TOPIC: !Ref PagerTopic
          EKSDRIFT_CHAT_TOPIC: !If [HasChat, !Ref ChatTopic, ""]
          EKSDRIFT_BUS: default
          EKSDRIFT_MAX_MODE: !Ref MaxMode
          EKSDRIFT_MAX_REMOVALS: !Ref MaxRemovalsPerHour
      Events:
        Repairs:
          Type: SQS
          Properties:
            Queue: !GetAtt RepairQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]

  ReconcileRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: reconcile
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: WriteLogs
                Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt ReconcileLogs.Arn
              - Sid: ReceiveRepairs
                Effect: Allow
                Action:
                  - sqs:DeleteMessage
                  - sqs:GetQueueAttributes
                  - sqs:ReceiveMessage
                Resource: !GetAtt RepairQueue.Arn
              - Sid: KeepState
                Effect: Allow
                Action:
                  - dynamodb:ConditionCheckItem
                  - dynamodb:DeleteItem
                  - dynamodb:GetItem
                  - dynamodb:PutItem
                  - dynamodb:Query
                  - dynamodb:UpdateItem
                Resource: !GetAtt Table.Arn
              - Sid: SendAlerts
                Effect: Allow
                Action: sns:Publish
                Resource: [!Ref AlertTopic, !Ref PagerTopic, !If [HasChat, !Ref ChatTopic, !Ref AWS::NoValue]]
              - Sid: SendOutcomes
                Effect: Allow
                Action: events:PutEvents
                Resource: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/default
                Condition:
                  ForAllValues:StringEquals:
                    events:source: eksdrift
              - Sid: ReadClusters
                Effect: Allow
                Action:
                  - eks:DescribeCluster
                  - eks:DescribeUpdate
                  - eks:ListAccessEntries
                  - eks:ListCapabilities
                  - eks:ListFargateProfiles
                  - eks:ListIdentityProviderConfigs
                  - eks:ListNodegroups
                Resource: !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:cluster/*
              - Sid: ReadEntries
                Effect: Allow
                Action:
                  - eks:DescribeAccessEntry
                  - eks:ListAssociatedAccessPolicies
                Resource: !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:access-entry/*
              - Sid: ReadIdentityProviders
                Effect: Allow
                Action: eks:DescribeIdentityProviderConfig
                Resource: !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:identityproviderconfig/*
              - Sid: ReadNodeGroups
                Effect: Allow
                Action: eks:DescribeNodegroup
                Resource: !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:nodegroup/*
              - Sid: ReadFargateProfiles
                Effect: Allow
                Action: eks:DescribeFargateProfile
                Resource: !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:fargateprofile/*
              - Sid: ReadCapabilities
                Effect: Allow
                Action: eks:DescribeCapability
                Resource: !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:capability/*
              - Sid: ReadRoles
                Effect: Allow
                Action: iam:GetRole
                Resource: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/*
              - Sid: ReadUsers
                Effect: Allow
                Action: iam:GetUser
                Resource: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:user/*
              # Neither action can be confined to a resource.
              - Sid: ListNames
                Effect: Allow
                Action: ["eks:ListClusters", "iam:ListRoles"]
                Resource: "*"
              # One statement serves both roles, since a role's 10,240 characters of policy hold 250 accounts only once.
              - !If
                - HasAccounts
                - Sid: EnterListedAccounts
                  Effect: Allow
                  Action: sts:AssumeRole
                  Resource:
                    - !Sub arn:${AWS::Partition}:iam::*:role/${ReadRoleName}
                    - !If [MayGrant, !Sub "arn:${AWS::Partition}:iam::*:role/${WriteRoleName}", !Ref AWS::NoValue]
                  Condition:
                    StringEquals:
                      aws:ResourceAccount: !Ref MemberAccounts
                - !Ref AWS::NoValue
              - !If
                - HasOrganization
                - Sid: EnterTheOrganization
                  Effect: Allow
                  Action: sts:AssumeRole
                  Resource:
                    - !Sub arn:${AWS::Partition}:iam::*:role/${ReadRoleName}
                    - !If [MayGrant, !Sub "arn:${AWS::Partition}:iam::*:role/${WriteRoleName}", !Ref AWS::NoValue]
                  Condition:
                    StringEquals:
                      aws:ResourceOrgID: !Ref OrganizationId
                - !Ref AWS::NoValue
        - !If
          - MayGrant
          - PolicyName: give-access-back
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - Sid: CreateEntries
                  Effect: Allow
                  Action: eks:CreateAccessEntry
                  Resource: !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:cluster/*
                - Sid: UpdateEntries
                  Effect: Allow
                  Action: eks:UpdateAccessEntry
                  Resource: !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:access-entry/*
                - Sid: AssociatePolicies
                  Effect: Allow
                  Action: eks:AssociateAccessPolicy
                  Resource: !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:access-entry/*
                  Condition: !If
                    - LimitsPolicies
                    - StringEquals:
                        eks:policyArn: !Ref AllowedPolicyArns
                    - !Ref AWS::NoValue
                # EKS asks for this when it creates an EC2_LINUX or EC2_WINDOWS entry.
                - Sid: PassNodeRoles
                  Effect: Allow
                  Action: iam:PassRole
                  Resource: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/*
                  Condition:
                    StringEquals:
                      iam:PassedToService: ec2.amazonaws.com
          - !Ref AWS::NoValue
        - !If
          - MayRemove
          - PolicyName: take-access-away
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - Sid: RemoveAccess
                  Effect: Allow
                  Action:
                    - eks:DeleteAccessEntry
                    - eks:DisassociateAccessPolicy
                  Resource: !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:access-entry/*
          - !Ref AWS::NoValue

  ReconcileLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  RepairDeadLetterQueue:
    Type: AWS::SQS::Queue
    Properties:
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      QueueName: !Sub ${AWS::StackName}-repair-dead-letters.fifo
      FifoQueue: true
      MessageRetentionPeriod: 1209600

  # Watching the watcher: CloudWatch tells on-call what eksdrift may be unable to

  AlarmTopicPolicy:
    Type: AWS::SNS::TopicPolicy
    Properties:
      Topics: [!Ref AlertTopic, !Ref PagerTopic]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TakeAlarms
            Effect: Allow
            Principal: {Service: cloudwatch.amazonaws.com}
            Action: sns:Publish
            # SNS takes one resource in a statement, and in a topic's policy this is the topic itself.
            Resource: "*"
            Condition:
              ArnLike:
                aws:SourceArn: !Sub arn:${AWS::Partition}:cloudwatch:${AWS::Region}:${AWS::AccountId}:alarm:*

  # The health check emits this every 15 minutes, with no cluster too, by way of schedule, the audit queue and audit.
  AuditsStoppedAlarm:
    Type: AWS::CloudWatch::Alarm
    DependsOn: [ScheduleFunction, AuditFunction]
    Properties:
      AlarmDescription: eksdrift has stopped auditing a cluster, or has stopped altogether. Run eksdrift doctor.
      Metrics:
        - Id: late
          Label: Minutes beyond two audit intervals
          Expression: !Sub age / 60 - 2 * ${AuditIntervalMinutes}
        - Id: age
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: eksdrift
              MetricName: OldestAuditAge
              Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
            Stat: Maximum
            Period: 900
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: breaching
      AlarmActions: [!Ref AlertTopic, !Ref PagerTopic]
      OKActions: [!Ref AlertTopic, !Ref PagerTopic]

  IntakeDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: eksdrift could not take in an event. Run eksdrift doctor.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt IntakeDeadLetterQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlertTopic, !Ref PagerTopic]
      OKActions: [!Ref AlertTopic, !Ref PagerTopic]

  ScheduleDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: eksdrift could not be started on schedule. Run eksdrift doctor.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt ScheduleDeadLetterQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlertTopic, !Ref PagerTopic]
      OKActions: [!Ref AlertTopic, !Ref PagerTopic]

  AuditDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: eksdrift gave up on an audit. Run eksdrift doctor.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt AuditDeadLetterQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlertTopic, !Ref PagerTopic]
      OKActions: [!Ref AlertTopic, !Ref PagerTopic]

  RepairDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: eksdrift gave up on a repair request. Run eksdrift doctor.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt RepairDeadLetterQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlertTopic, !Ref PagerTopic]
      OKActions: [!Ref AlertTopic, !Ref PagerTopic]

  RepairQueueAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Repairs have waited over 15 minutes. See the log of the reconcile function.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt RepairQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 900
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlertTopic, !Ref PagerTopic]
      OKActions: [!Ref AlertTopic, !Ref PagerTopic]

  AuditQueueAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Audits have waited over an hour. See the log of the audit function.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt AuditQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 3600
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlertTopic, !Ref PagerTopic]
      OKActions: [!Ref AlertTopic, !Ref PagerTopic]

  IntakeErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The intake function of eksdrift keeps failing. See its log.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref IntakeFunction}]
      Statistic: Sum
      Period: 900
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 2
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlertTopic, !Ref PagerTopic]
      OKActions: [!Ref AlertTopic, !Ref PagerTopic]

  ScheduleErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The schedule function of eksdrift keeps failing. See its log.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref ScheduleFunction}]
      Statistic: Sum
      Period: 900
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 2
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlertTopic, !Ref PagerTopic]
      OKActions: [!Ref AlertTopic, !Ref PagerTopic]

  AuditErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The audit function of eksdrift keeps failing. See its log.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref AuditFunction}]
      Statistic: Sum
      Period: 900
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 2
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlertTopic, !Ref PagerTopic]
      OKActions: [!Ref AlertTopic, !Ref PagerTopic]

  ReconcileErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The reconcile function of eksdrift keeps failing. See its log.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref ReconcileFunction}]
      Statistic: Sum
      Period: 900
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 2
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlertTopic, !Ref PagerTopic]
      OKActions: [!Ref AlertTopic, !Ref PagerTopic]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      # Dashboards are not regional.
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region}
      DashboardBody: !Sub |
        {"start": "-P1D", "widgets": [
          {"type": "metric", "x": 0, "y": 0, "width": 8, "height": 6, "properties": {
            "title": "Open findings", "region": "${AWS::Region}", "stat": "Maximum", "period": 900, "metrics": [
              ["eksdrift", "OpenFindings", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "x": 8, "y": 0, "width": 8, "height": 6, "properties": {
            "title": "Repairs", "region": "${AWS::Region}", "stat": "Sum", "period": 900, "metrics": [
              ["eksdrift", "Repairs", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "x": 16, "y": 0, "width": 8, "height": 6, "properties": {
            "title": "From event to repair", "region": "${AWS::Region}", "stat": "p50", "period": 900, "metrics": [
              ["eksdrift", "EventToRepair", "Stack", "${AWS::StackName}"],
              ["eksdrift", "EventToRepair", "Stack", "${AWS::StackName}", {"stat": "Maximum"}]]}},
          {"type": "metric", "x": 0, "y": 6, "width": 8, "height": 6, "properties": {
            "title": "Unknown clusters", "region": "${AWS::Region}", "stat": "Maximum", "period": 900, "metrics": [
              ["eksdrift", "UnknownClusters", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "x": 8, "y": 6, "width": 8, "height": 6, "properties": {
            "title": "Age of the oldest audit", "region": "${AWS::Region}", "stat": "Maximum", "period": 900, "metrics": [
              ["eksdrift", "OldestAuditAge", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "x": 16, "y": 6, "width": 8, "height": 6, "properties": {
            "title": "Age of the oldest queued request", "region": "${AWS::Region}", "stat": "Maximum", "period": 300, "metrics": [
              ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${RepairQueue.QueueName}"],
              ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${AuditQueue.QueueName}"]]}},
          {"type": "metric", "x": 0, "y": 12, "width": 8, "height": 6, "properties": {
            "title": "Dead letters", "region": "${AWS::Region}", "stat": "Maximum", "period": 300, "metrics": [
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${IntakeDeadLetterQueue.QueueName}"],
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${ScheduleDeadLetterQueue.QueueName}"],
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${AuditDeadLetterQueue.QueueName}"],
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${RepairDeadLetterQueue.QueueName}"]]}},
          {"type": "metric", "x": 8, "y": 12, "width": 8, "height": 6, "properties": {
            "title": "Function errors", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
              ["AWS/Lambda", "Errors", "FunctionName", "${IntakeFunction}"],
              ["AWS/Lambda", "Errors", "FunctionName", "${ScheduleFunction}"],
              ["AWS/Lambda", "Errors", "FunctionName", "${AuditFunction}"],
              ["AWS/Lambda", "Errors", "FunctionName", "${ReconcileFunction}"]]}}
        ]}

Outputs:
  TableName:
    Description: Holds desired state, findings and the journal. Whoever can write to it is a cluster admin.
    Value: !Ref Table
  AlertTopicArn:
    Description: Subscribe on-call to this topic.
    Value: !Ref AlertTopic
  PagerTopicArn:
    Description: The same alerts as JSON, with the attributes that a pager's subscription filters on.
    Value: !Ref PagerTopic
  ChatTopicArn:
    Condition: HasChat
    Description: Add this topic to a Slack or Teams channel in Amazon Q Developer.
    Value: !Ref ChatTopic
  DashboardName:
    Value: !Ref Dashboard
  MaxMode:
    Value: !Ref MaxMode
  RuleName:
    Value: !Ref ChangeRule
  RepairQueueUrl:
    Value: !Ref RepairQueue
  AuditQueueUrl:
    Value: !Ref AuditQueue
  IntakeDeadLetterQueueUrl:
    Value: !Ref IntakeDeadLetterQueue
  ScheduleDeadLetterQueueUrl:
    Value: !Ref ScheduleDeadLetterQueue
  AuditDeadLetterQueueUrl:
    Value: !Ref AuditDeadLetterQueue
  RepairDeadLetterQueueUrl:
    Value: !Ref RepairDeadLetterQueue
  AuditRoleArn:
    Description: With ReadKubernetes=on, this role reads the clusters of the stack's own account, and needs an access entry on each.
    Value: !GetAtt AuditRole.Arn
  IntakeLogGroup:
    Value: !Ref IntakeLogs
  ScheduleLogGroup:
    Value: !Ref ScheduleLogs
  AuditLogGroup:
    Value: !Ref AuditLogs
  ReconcileLogGroup:
    Value: !Ref ReconcileLogs
  DrillRoleArn:
    Description: The role for which a drill makes an access entry. Nobody can assume it.
    Value: !GetAtt DrillRole.Arn
  # What infra/member.yaml takes, under the same names.
  HubAccountId:
    Condition: IsHub
    Value: !Ref AWS::AccountId
  HubRegion:
    Condition: IsHub
    Value: !Ref AWS::Region
  HubBusName:
    Condition: IsHub
    Value: !GetAtt MemberBus.Name
  HubAuditRoleArn:
    Condition: IsHub
    Value: !GetAtt AuditRole.Arn
  HubReconcileRoleArn:
    Condition: IsHub
    Value: !GetAtt ReconcileRole.Arn
  ReadRoleName:
    Condition: IsHub
    Value: !Ref ReadRoleName
  WriteRoleName:
    Condition: IsHub
    Value: !Ref WriteRoleName

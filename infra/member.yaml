AWSTemplateFormatVersion: "2010-09-09"
Description: Lets an eksdrift stack in another account or region watch the EKS clusters here.

Parameters:
  HubAccountId:
    Type: String
    AllowedPattern: ^\d{12}$
    Description: The hub's output of this name, as are the next four.
  HubRegion:
    Type: String
    AllowedPattern: ^[a-z]{2,4}(-[a-z]+)+-\d+$
  HubBusName:
    Type: String
    MinLength: 1
  HubAuditRoleArn:
    Type: String
    AllowedPattern: ^arn:[a-z-]+:iam::\d{12}:role/.+$
  HubReconcileRoleArn:
    Type: String
    AllowedPattern: ^arn:[a-z-]+:iam::\d{12}:role/.+$
  RoleRegion:
    Type: String
    AllowedPattern: ^[a-z]{2,4}(-[a-z]+)+-\d+$
    Description: One of the regions that this is deployed in. Roles are global, so only that one makes the read and write roles.
  MaxMode:
    Type: String
    Default: alert
    AllowedValues: [alert, repair, enforce]
    Description: >-
      The most that may be done in this account. At alert there is no write role; at repair it can give declared access
      back; at enforce it can also take access away.
  OperatorRoleArns:
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: ^(arn:[a-z-]+:iam::\d{12}:role/.+)?$
    Description: Optional. Roles whose holders may use the CLI on this account, as comma-separated ARNs.
  AllowedPolicyArns:
    Type: CommaDelimitedList
    Default: ""
    Description: Optional. The only access policies that the write role may associate, as comma-separated ARNs.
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
  PermissionsBoundaryArn:
    Type: String
    Default: ""
    AllowedPattern: ^(arn:[a-z-]+:iam::(\d{12}|aws):policy/.+)?$
    Description: Optional. The managed policy that every role of the stack gets as its permissions boundary.
  PermissionsBoundaryName:
    Type: String
    Default: ""
    AllowedPattern: ^([\w+=,.@-][\w+=,.@/-]*)?$
    ConstraintDescription: must be a policy's name, after its path if it has one, as in org/boundary
    Description: For a stack set, in place of PermissionsBoundaryArn. The name, with its path, that the boundary has in every account.

Conditions:
  InHubAccount: !Equals [!Ref AWS::AccountId, !Ref HubAccountId]
  # The hub sees its own region's events, and needs no role in its own account.
  Forwards: !Not [!And [!Condition InHubAccount, !Equals [!Ref AWS::Region, !Ref HubRegion]]]
  MakesRoles: !And [!Not [!Condition InHubAccount], !Equals [!Ref AWS::Region, !Ref RoleRegion]]
  MayGrant: !And [!Condition MakesRoles, !Not [!Equals [!Ref MaxMode, alert]]]
  MayRemove: !Equals [!Ref MaxMode, enforce]
  HasOperators: !Not [!Equals [!Join ["", !Ref OperatorRoleArns], ""]]
  LimitsPolicies: !Not [!Equals [!Join ["", !Ref AllowedPolicyArns], ""]]
  HasBoundary: !Not [!Equals [!Ref PermissionsBoundaryArn, ""]]
  NamesBoundary: !Not [!Equals [!Ref PermissionsBoundaryName, ""]]

Resources:
  # In every region

  # The hub looks for this name, to tell whether events are forwarded.
  ForwardRule:
    Type: AWS::Events::Rule
    Condition: Forwards
    Properties:
      Name: eksdrift-forward
      Description: Sends changes to who may access an EKS cluster to eksdrift. Needs a CloudTrail trail that is logging.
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
        - Id: hub
          Arn: !Sub arn:${AWS::Partition}:events:${HubRegion}:${HubAccountId}:event-bus/${HubBusName}
          RoleArn: !GetAtt ForwardRole.Arn
          DeadLetterConfig:
            Arn: !GetAtt ForwardDeadLetterQueue.Arn

  ForwardRole:
    Type: AWS::IAM::Role
    Condition: Forwards
    Properties:
      PermissionsBoundary: !If
        - HasBoundary
        - !Ref PermissionsBoundaryArn
        - !If [NamesBoundary, !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PermissionsBoundaryName}", !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: forward
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: ForwardEvents
                Effect: Allow
                Action: events:PutEvents
                Resource: !Sub arn:${AWS::Partition}:events:${HubRegion}:${HubAccountId}:event-bus/${HubBusName}

  ForwardDeadLetterQueue:
    Type: AWS::SQS::Queue
    Condition: Forwards
    Properties:
      MessageRetentionPeriod: 1209600

  ForwardDeadLetterQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Condition: Forwards
    Properties:
      Queues: [!Ref ForwardDeadLetterQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt ForwardDeadLetterQueue.Arn
            Condition:
              ArnEquals:
                aws:SourceArn: !GetAtt ForwardRule.Arn

  # In RoleRegion only

  ReadRole:
    Type: AWS::IAM::Role
    Condition: MakesRoles
    Properties:
      PermissionsBoundary: !If
        - HasBoundary
        - !Ref PermissionsBoundaryArn
        - !If [NamesBoundary, !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PermissionsBoundaryName}", !Ref AWS::NoValue]
      RoleName: !Ref ReadRoleName
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: Hub
            Effect: Allow
            Principal: {AWS: [!Ref HubAuditRoleArn, !Ref HubReconcileRoleArn]}
            Action: sts:AssumeRole
          - !If
            - HasOperators
            - Sid: Operators
              Effect: Allow
              Principal: {AWS: !Ref OperatorRoleArns}
              Action: sts:AssumeRole
            - !Ref AWS::NoValue
      Policies:
        - PolicyName: read
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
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
              - Sid: CheckForwarding
                Effect: Allow
                Action: events:DescribeRule
                Resource: !Sub arn:${AWS::Partition}:events:*:${AWS::AccountId}:rule/eksdrift-forward

  # The hub ignores the events of the session eksdrift-stack, so no one else may use that name.
  WriteRole:
    Type: AWS::IAM::Role
    Condition: MayGrant
    Properties:
      PermissionsBoundary: !If
        - HasBoundary
        - !Ref PermissionsBoundaryArn
        - !If [NamesBoundary, !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PermissionsBoundaryName}", !Ref AWS::NoValue]
      RoleName: !Ref WriteRoleName
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: Hub
            Effect: Allow
            Principal: {AWS: !Ref HubReconcileRoleArn}
            Action: sts:AssumeRole
            Condition:
              StringEquals:
                sts:RoleSessionName: eksdrift-stack
          - !If
            - HasOperators
            - Sid: Operators
              Effect: Allow
              Principal: {AWS: !Ref OperatorRoleArns}
              Action: sts:AssumeRole
              Condition:
                StringNotEquals:
                  sts:RoleSessionName: eksdrift-stack
            - !Ref AWS::NoValue
      Policies:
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

Outputs:
  ForwardDeadLetterQueueUrl:
    Condition: Forwards
    Description: Holds the events that the hub's bus did not take.
    Value: !Ref ForwardDeadLetterQueue
  ReadRoleArn:
    Condition: MakesRoles
    Value: !GetAtt ReadRole.Arn
  WriteRoleArn:
    Condition: MayGrant
    Value: !GetAtt WriteRole.Arn

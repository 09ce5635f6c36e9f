AWSTemplateFormatVersion: "2010-09-09"
Description: Opens and resolves PagerDuty incidents for an eksdrift stack. Deploy it in that stack's account and region.

Parameters:
  PagerTopicArn:
    Type: String
    AllowedPattern: ^arn:[a-z-]+:sns:[a-z0-9-]+:\d{12}:[\w-]+$
    Description: The hub's output of this name.
  AlertTopicArn:
    Type: String
    AllowedPattern: ^arn:[a-z-]+:sns:[a-z0-9-]+:\d{12}:[\w-]+$
    Description: The hub's output of this name. It is told when alerts do not reach PagerDuty.
  RoutingKey:
    Type: String
    NoEcho: true
    AllowedPattern: ^[A-Za-z0-9]{32}$
    ConstraintDescription: must be the 32 characters of an Events API v2 integration key
    Description: The integration key of a PagerDuty service's Events API v2 integration. It is stored in Secrets Manager.
  ServiceRegion:
    Type: String
    Default: us
    AllowedValues: [us, eu]
    Description: Where PagerDuty hosts your account.
  CodeBucket:
    Type: String
    MinLength: 3
    Description: A bucket in this region that holds the function's zip.
  CodeKey:
    Type: String
    MinLength: 1
    Description: The key there of the release's eksdrift_VERSION_function_pagerduty.zip.
  PermissionsBoundaryArn:
    Type: String
    Default: ""
    AllowedPattern: ^(arn:[a-z-]+:iam::(\d{12}|aws):policy/.+)?$
    Description: Optional. The managed policy that the function's role gets as its permissions boundary.
  KmsKeyArn:
    Type: String
    Default: ""
    AllowedPattern: ^(arn:[a-z-]+:kms:[a-z0-9-]+:\d{12}:key/[a-z0-9-]+)?$
    ConstraintDescription: must be the ARN of a key, and not of an alias
    Description: >-
      Optional. The customer key for the queues, the secret and the log. Its policy must let CloudWatch Logs use it, and
      allow sns.amazonaws.com kms:GenerateDataKey and kms:Decrypt, without which no alert reaches either queue.
  LogRetentionDays:
    Type: Number
    Default: 90
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]
    Description: How long the function's log is kept.

Conditions:
  InEurope: !Equals [!Ref ServiceRegion, eu]
  HasBoundary: !Not [!Equals [!Ref PermissionsBoundaryArn, ""]]
  HasKey: !Not [!Equals [!Ref KmsKeyArn, ""]]

Resources:
  RoutingKeySecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: The routing key with which eksdrift pages. The function reads it anew for each message that it sends on.
      SecretString: !Ref RoutingKey
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  # The topic gets one summary for a cause on many clusters, where the event bus gets every finding.
  # There is no filter policy, because CloudWatch's alarms have no attributes for one to match.
  Subscription:
    Type: AWS::SNS::Subscription
    DependsOn: [QueuePolicy, DeadLetterQueuePolicy]
    Properties:
      TopicArn: !Ref PagerTopicArn
      Protocol: sqs
      Endpoint: !GetAtt Queue.Arn
      RawMessageDelivery: true
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn

  Queue:
    Type: AWS::SQS::Queue
    Properties:
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      MessageRetentionPeriod: 1209600
      # Little more than the function's timeout, because a page that failed waits this long. Ten tries take about an hour.
      VisibilityTimeout: 330
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn
        maxReceiveCount: 10

  QueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Queue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: sns.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt Queue.Arn
            Condition:
              ArnEquals:
                aws:SourceArn: !Ref PagerTopicArn

  # Keeps messages that the topic could not deliver, and those that the function could not read or send.
  DeadLetterQueue:
    Type: AWS::SQS::Queue
    Properties:
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      MessageRetentionPeriod: 1209600

  DeadLetterQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref DeadLetterQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: sns.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt DeadLetterQueue.Arn
            Condition:
              ArnEquals:
                aws:SourceArn: !Ref PagerTopicArn

  Function:
    Type: AWS::Lambda::Function
    Properties:
      Description: Turns eksdrift's alerts into events of PagerDuty's Events API v2.
      Runtime: provided.al2023
      Architectures: [arm64]
      Handler: bootstrap
      Code: {S3Bucket: !Ref CodeBucket, S3Key: !Ref CodeKey}
      MemorySize: 128
      # One message can end hundreds of findings, and PagerDuty takes about 120 events a minute.
      Timeout: 300
      Role: !GetAtt Role.Arn
      LoggingConfig:
        LogGroup: !Ref Logs
      Environment:
        Variables:
          EKSDRIFT_PAGERDUTY_SECRET: !Ref RoutingKeySecret
          EKSDRIFT_PAGERDUTY_URL: !If [InEurope, "https://events.eu.pagerduty.com/v2/enqueue", "https://events.pagerduty.com/v2/enqueue"]

  Messages:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref Function
      EventSourceArn: !GetAtt Queue.Arn
      # A message that waits for PagerDuty must not use up another's time.
      BatchSize: 1
      FunctionResponseTypes: [ReportBatchItemFailures]
      # While PagerDuty is down, waiting calls must not take the account's concurrency from the hub's functions.
      ScalingConfig: {MaximumConcurrency: 5}

  Role:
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
        - PolicyName: pagerduty
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: WriteLogs
                Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt Logs.Arn
              - Sid: ReceiveAlerts
                Effect: Allow
                Action:
                  - sqs:DeleteMessage
                  - sqs:GetQueueAttributes
                  - sqs:ReceiveMessage
                Resource: !GetAtt Queue.Arn
              - Sid: ReadTheRoutingKey
                Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !Ref RoutingKeySecret
              - !If
                - HasKey
                - Sid: DecryptAlertsAndTheRoutingKey
                  Effect: Allow
                  Action: kms:Decrypt
                  Resource: !Ref KmsKeyArn
                  Condition:
                    StringEquals:
                      kms:ViaService:
                        - !Sub secretsmanager.${AWS::Region}.amazonaws.com
                        - !Sub sqs.${AWS::Region}.amazonaws.com
                - !Ref AWS::NoValue
              - !If
                - HasKey
                - Sid: EncryptLogs
                  Effect: Allow
                  Action: ["kms:Decrypt", "kms:GenerateDataKey"]
                  Resource: !Ref KmsKeyArn
                  Condition:
                    StringEquals:
                      kms:ViaService: !Sub logs.${AWS::Region}.amazonaws.com
                - !Ref AWS::NoValue

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  # These alarms go to the alert topic alone, since the way to PagerDuty is what has failed.

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An alert of eksdrift has not reached PagerDuty. See the function's log, and then redrive the dead-letter queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetterQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlertTopicArn]
      OKActions: [!Ref AlertTopicArn]

  QueueAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An alert of eksdrift has waited over 5 minutes to reach PagerDuty. See the function's log.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt Queue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 300
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlertTopicArn]
      OKActions: [!Ref AlertTopicArn]

Outputs:
  RoutingKeySecretArn:
    Description: A new routing key in this secret takes effect with the next message.
    Value: !Ref RoutingKeySecret
  LogGroupName:
    Value: !Ref Logs
  QueueArn:
    Value: !GetAtt Queue.Arn
  DeadLetterQueueArn:
    Value: !GetAtt DeadLetterQueue.Arn
